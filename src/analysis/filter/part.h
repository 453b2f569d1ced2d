// Narrows a profile to a part of its run. What cannot be narrowed, such as coverage, is removed.
#ifndef WS_ANALYSIS_FILTER_PART_H
#define WS_ANALYSIS_FILTER_PART_H

#include "profile/profile.h"

// Keeps only the stacks that hold one of the named functions or, without `is_kept`, only the
// others. Functions are found as by ws_match_functions, inlined ones too. The chosen metric must
// have stacks. A name that matches nothing is an error if its stacks are to be kept.
WS_MUST_USE ws_status_t ws_filter_stacks(ws_profile_t *profile, const char *const *names,
                                         size_t count, bool is_kept);

// Removes the other metrics, and the executions that go with them. The chosen one must be kept.
// Their events stay in the timeline, with the metric WS_NONE, for the caller to remove.
void ws_keep_metrics(ws_profile_t *profile, bool (*is_kept)(const ws_metric_t *, const void *),
                     const void *context);

#endif
