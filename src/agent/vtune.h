// VTune's JIT profiling protocol. A process has one collector, so this state is the process's, and
// calls must not overlap.
#ifndef WS_AGENT_VTUNE_H
#define WS_AGENT_VTUNE_H

#include "agent/batch.h"

// Each successful call is matched by one of ws_vtune_leave. The last to leave sends the shutdown.
WS_MUST_USE ws_status_t ws_vtune_join(void);
void ws_vtune_leave(void);

// The announcement covers what was sent, also after a failure.
WS_MUST_USE ws_status_t ws_vtune_announce(const ws_code_batch_t *batch,
                                          wasmscope_announcement_t *out_announcement);
void ws_vtune_unload(wasmscope_announcement_t announcement);

#endif
