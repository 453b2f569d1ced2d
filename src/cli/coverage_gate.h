// report --fail-under.
#ifndef WS_CLI_COVERAGE_GATE_H
#define WS_CLI_COVERAGE_GATE_H

#include "profile/profile.h"

// Fails unless at least `percent` of the lines ran, and also if that cannot be known.
WS_MUST_USE ws_status_t ws_check_coverage_gate(const ws_profile_t *profile, double percent);

#endif
