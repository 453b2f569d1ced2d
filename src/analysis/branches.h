// The branches of the source: without the checks that a compiler adds, and with one for the copies
// of a branch in several modules.
#ifndef WS_ANALYSIS_BRANCHES_H
#define WS_ANALYSIS_BRANCHES_H

#include "analysis/coverage.h"

// Sets `branches` and `arms_run` from `forks`.
WS_MUST_USE ws_status_t ws_find_branches(const ws_profile_t *profile, ws_coverage_t *coverage);

#endif
