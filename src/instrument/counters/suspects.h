// Finds the stacks that may hold a call by the host, which the module took for the one that had
// just overflowed the stack (see passes/stacks/callers.h).
#ifndef WS_INSTRUMENT_COUNTERS_SUSPECTS_H
#define WS_INSTRUMENT_COUNTERS_SUSPECTS_H

#include "instrument/counters/data.h"

// Puts them under the unknown caller. If the guest `was_stopped` from outside, that may have been
// in the middle of its last return, which then counts for nothing.
WS_MUST_USE ws_status_t ws_cut_off_suspects(ws_counters_t *counters, bool was_stopped);

#endif
