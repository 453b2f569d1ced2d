// What one call announces, checked and with every size filled in.
#ifndef WS_AGENT_BATCH_H
#define WS_AGENT_BATCH_H

#include "base/vector.h"
#include "wasmscope/agent.h"

typedef struct ws_code_batch_t {
  const char *module_name;  // NULL for code outside any module.
  WS_VECTOR(wasmscope_code_t) codes;
} ws_code_batch_t;

// Appends the module's code. Release `codes` also after a failure.
WS_MUST_USE ws_status_t ws_batch_fill(ws_code_batch_t *batch,
                                      const wasmscope_code_module_t *module);

#endif
