// Charges what a program's own wrappers of its allocator hold, such as xmalloc, to their callers.
// A function is taken for one if it is named like one and is in many stacks. That is a guess, so it
// is for a summary, and a note names the function that held most.
#ifndef WS_ANALYSIS_FILTER_WRAPPERS_H
#define WS_ANALYSIS_FILTER_WRAPPERS_H

#include "profile/profile.h"

// Totals stay. The profile must have no timeline.
WS_MUST_USE ws_status_t ws_skip_wrappers(ws_profile_t *profile);

#endif
