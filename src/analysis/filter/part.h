// Narrows a profile to a part of its run. What cannot be narrowed, such as coverage, is removed.
#ifndef WS_ANALYSIS_FILTER_PART_H
#define WS_ANALYSIS_FILTER_PART_H

#include "profile/profile.h"

// Keeps only the stacks that hold one of the named functions or, without `is_kept`, only the
// others. Functions are found as by ws_match_functions, inlined ones too. The chosen metric must
// have stacks. A name that matches nothing is an error if its stacks are to be kept.
WS_MUST_USE ws_status_t ws_filter_stacks(ws_profile_t *profile, const char *const *names,
                                         size_t count, bool is_kept);

#endif
