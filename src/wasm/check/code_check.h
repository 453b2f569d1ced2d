// A skim of all bodies that goes on beside the caller's own work.
#ifndef WS_WASM_CHECK_CODE_CHECK_H
#define WS_WASM_CHECK_CODE_CHECK_H

#include <pthread.h>

#include "wasm/module.h"

// All zeros is a check that finds nothing.
typedef struct ws_code_check_t {
  const ws_module_t *module;
  pthread_t thread;
  bool has_thread;
  ws_status_t status;
} ws_code_check_t;

// `out_check` must stay in place until it is finished.
void ws_code_check_start(const ws_module_t *module, ws_code_check_t *out_check);
WS_MUST_USE ws_status_t ws_code_check_finish(ws_code_check_t *check);

#endif
