// What the control-flow graphs of a module's functions are built from.
#ifndef WS_WASM_FLOW_FLOW_H
#define WS_WASM_FLOW_FLOW_H

#include "wasm/flow/boundary.h"

typedef struct ws_module_flow_t {
  ws_outline_t outline;
  ws_returns_t returns;
  ws_boundary_t boundary;
} ws_module_flow_t;

// `module` must outlive the result, which must stay where it is. Release it also after a failure.
// It checks the code's indices, and an error names the function and the offset.
static inline WS_MUST_USE ws_status_t ws_module_flow_find(const ws_module_t *module,
                                                          bool ignores_unreachable,
                                                          ws_module_flow_t *out_flow) {
  *out_flow = (ws_module_flow_t){0};
  WS_TRY(ws_outline_make(module, &out_flow->outline));
  WS_TRY(ws_returns_find(&out_flow->outline, ignores_unreachable, &out_flow->returns));
  return ws_boundary_find(&out_flow->outline, &out_flow->returns, &out_flow->boundary);
}

static inline void ws_module_flow_release(ws_module_flow_t *flow) {
  ws_outline_release(&flow->outline);
  ws_returns_release(&flow->returns);
  ws_boundary_release(&flow->boundary);
}

#endif
