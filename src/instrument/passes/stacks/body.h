// A body with the code that counts its stacks.
#ifndef WS_INSTRUMENT_PASSES_STACKS_BODY_H
#define WS_INSTRUMENT_PASSES_STACKS_BODY_H

#include "instrument/passes/stacks/callers.h"
#include "instrument/passes/stacks/sites.h"

// Appends it, without its size. `defined` counts from the first defined function.
WS_MUST_USE ws_status_t ws_write_stacks_body(ws_sites_t *sites, const ws_context_table_t *table,
                                             const ws_callers_t *callers, uint32_t defined,
                                             ws_writer_t *code);

#endif
