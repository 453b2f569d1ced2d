// Charges what libraries and runtimes cost to the nearest line of the user's own.
#ifndef WS_ANALYSIS_FILTER_OWN_H
#define WS_ANALYSIS_FILTER_OWN_H

#include "profile/profile.h"

// What no line of the user's leads to: with wasm on the stack, and without.
#define WS_LIBRARY_FUNCTION "[library code]"
#define WS_OUTSIDE_FUNCTION "[outside wasm]"

// Takes `files` for the profile's own files. Every stack loses the frames and inlined calls of
// other files, but keeps its markers. Totals stay, except those of calls: a library's calls are not
// its caller's. Memory without an own frame keeps those of all but the standard libraries, so
// for that alone `files` may be empty.
WS_MUST_USE ws_status_t ws_keep_own_code(ws_profile_t *profile, ws_key_set_t *files);

// How the chosen metric divides between these files and the rest.
typedef struct ws_own_shares_t {
  uint64_t own;
  uint64_t charged;    // In libraries, and would move to a line of these files.
  uint64_t uncharged;  // In libraries that none of these files is known to lead to.
} ws_own_shares_t;

WS_MUST_USE ws_status_t ws_own_shares_find(const ws_profile_t *profile, const ws_key_set_t *files,
                                           ws_own_shares_t *out_shares);

#endif
