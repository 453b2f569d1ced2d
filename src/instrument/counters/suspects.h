// Finds the stacks that may hold a call by the host, which the module took for the one that had
// just overflowed the stack (see passes/stacks/callers.h).
#ifndef WS_INSTRUMENT_COUNTERS_SUSPECTS_H
#define WS_INSTRUMENT_COUNTERS_SUSPECTS_H

#include "instrument/counters/data.h"

// Puts them under the unknown caller. `flags` has each context's, whole, as the file has them.
WS_MUST_USE ws_status_t ws_cut_off_suspects(ws_context_list_t *contexts, const uint32_t *flags,
                                            uint32_t function_count);

#endif
