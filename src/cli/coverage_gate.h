// report --fail-under.
#ifndef WS_CLI_COVERAGE_GATE_H
#define WS_CLI_COVERAGE_GATE_H

#include "base/notices.h"
#include "profile/profile.h"

// Fails unless at least `percent` of the lines ran, and also if that cannot be known. `notices`
// hear where the share is not of all that was compiled.
WS_MUST_USE ws_status_t ws_check_coverage_gate(const ws_profile_t *profile, double percent,
                                               ws_notices_t notices);

#endif
