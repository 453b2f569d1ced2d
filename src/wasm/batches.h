// Shares a module's bodies among threads, with the result that one thread would give.
#ifndef WS_WASM_BATCHES_H
#define WS_WASM_BATCHES_H

#include "base/os/parallel.h"
#include "wasm/module.h"

// Bodies, counted from the first defined function.
typedef ws_batch_t ws_body_batch_t;

size_t ws_code_size(const ws_module_t *module);

// Only megabytes of code are worth more than one.
size_t ws_batch_thread_count(const ws_module_t *module);

ws_items_t ws_batch_items(const ws_module_t *module);

// As ws_run_in_batches, for those.
WS_MUST_USE ws_status_t ws_run_batches(const ws_module_t *module, ws_batch_job_t job);

#endif
