// Reads the source files that a view shows and the profile has no text of.
#ifndef WS_RESOLVE_DISK_H
#define WS_RESOLVE_DISK_H

#include "profile/profile.h"
#include "symbols/binary.h"
#include "symbols/roots.h"

// Gives the profile a disk. It takes `roots`, also on failure. A file's age is compared with that
// of the first of the profile's modules and `modules`.
WS_MUST_USE ws_status_t ws_add_disk(ws_profile_t *profile, ws_roots_t *roots, ws_binaries_t modules,
                                    ws_notices_t notices);

// One notice that names the folders of the files that were left out so far, if there are any.
void ws_announce_left_out(const ws_profile_t *profile);

#endif
