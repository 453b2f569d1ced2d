// Shares a module's bodies among threads, with the result that one thread would give.
#ifndef WS_WASM_BATCHES_H
#define WS_WASM_BATCHES_H

#include "wasm/module.h"

// Bodies, counted from the first defined function.
typedef struct ws_body_batch_t {
  uint32_t first;
  uint32_t end;
} ws_body_batch_t;

// Each thread has a `scratch` of its own, which starts zeroed and serves all its batches.
typedef struct ws_batch_job_t {
  // Threads call it at the same time.
  ws_status_t (*work)(const void *context, void *scratch, ws_body_batch_t batch);
  // Follows `work`, for one batch at a time and in their order. May be NULL.
  ws_status_t (*keep)(void *context, void *scratch, ws_body_batch_t batch);
  void (*release)(void *scratch);
  size_t scratch_size;
  void *context;
  bool needs_one_thread;
} ws_batch_job_t;

// Only megabytes of code are worth more than one.
size_t ws_batch_thread_count(const ws_module_t *module);

// Gives the error of the first batch that has one. The threads end before this returns.
WS_MUST_USE ws_status_t ws_run_batches(const ws_module_t *module, ws_batch_job_t job);

#endif
