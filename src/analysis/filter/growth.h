// Turns what stacks gained and lost of a level, in a part of a run, into what grew.
//
// A cache's blocks may be replaced by ones from the same line under another caller, which is no
// growth. So each line's losses are taken off its gains, from each stack in proportion. A stack's
// line is its innermost in `own_files`, or else its innermost outside the standard libraries.
#ifndef WS_ANALYSIS_FILTER_GROWTH_H
#define WS_ANALYSIS_FILTER_GROWTH_H

#include "profile/profile.h"

// It uses up the metric's `falls`, and a warning says what the lines that shrank have lost.
WS_MUST_USE ws_status_t ws_keep_growth(ws_profile_t *profile, ws_metric_t *level,
                                       const ws_key_set_t *own_files);

#endif
