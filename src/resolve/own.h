// Tells the user's own source files from those of libraries and toolchains.
#ifndef WS_RESOLVE_OWN_H
#define WS_RESOLVE_OWN_H

#include "profile/profile.h"

// Adds the profile's files that are below `folder` or, if that is NULL, of the project. Vendored
// and hidden folders below either are left out. Keys are the addresses of the files' text.
WS_MUST_USE ws_status_t ws_find_own_files(const ws_profile_t *profile, const char *folder,
                                          ws_key_set_t *inout_files);

#endif
