// Refuses what a profile cannot tell, and says how to record one that can. `what` is the option or
// the command that asks.
#ifndef WS_CLI_NEEDS_H
#define WS_CLI_NEEDS_H

#include "output/report.h"
#include "recording/module_counts.h"

// What `kind` knows of how often code ran.
WS_MUST_USE ws_status_t ws_need_counts(const ws_profile_t *profile, ws_count_kind_t kind,
                                       const char *what);

// Block counts that add up by source line.
WS_MUST_USE ws_status_t ws_need_coverage(const ws_profile_t *profile, const char *what);

WS_MUST_USE ws_status_t ws_need_stacks(const ws_profile_t *profile, const char *option);

// Values of the chosen metric for places within functions.
WS_MUST_USE ws_status_t ws_need_lines(const ws_profile_t *profile, const char *what);
WS_MUST_USE ws_status_t ws_check_report(const ws_profile_t *profile,
                                        const ws_report_options_t *options);
WS_MUST_USE ws_status_t ws_check_annotate(const ws_profile_t *profile, bool with_native_code);

#endif
