// Charges what libraries and runtimes cost to the nearest line of the user's own.
#ifndef WS_ANALYSIS_FILTER_OWN_H
#define WS_ANALYSIS_FILTER_OWN_H

#include "profile/profile.h"

// The function, and the origin, of what no line of the user's leads to.
#define WS_LIBRARY_FUNCTION "[library code]"
#define WS_LIBRARY_ORIGIN "library"

// Takes `files`, which must not be empty, for the profile's own files. Every stack loses the frames
// and inlined calls of other files, but keeps its markers. Totals stay, except those of calls: a
// library's calls are not its caller's.
WS_MUST_USE ws_status_t ws_keep_own_code(ws_profile_t *profile, ws_key_set_t *files);

// How much of the chosen metric that would move to a line of these files.
WS_MUST_USE ws_status_t ws_value_in_libraries(const ws_profile_t *profile,
                                              const ws_key_set_t *files, uint64_t *out_value);

#endif
