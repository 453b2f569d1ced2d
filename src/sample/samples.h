// The way of one process's samples to the recorder. They are held until it has wasm.
#ifndef WS_SAMPLE_SAMPLES_H
#define WS_SAMPLE_SAMPLES_H

#include "sample/event.h"
#include "sample/late.h"

typedef struct ws_sampled_thread_t {
  pid_t id;
  char name[WS_THREAD_NAME_SIZE];
  uint32_t recorded_id;  // WS_NONE until it is needed.
} ws_sampled_thread_t;

// Set the first two fields and leave the rest zero.
typedef struct ws_samples_t {
  ws_process_t *process;
  ws_stack_t *stack;
  char program[WS_THREAD_NAME_SIZE];
  WS_VECTOR(ws_sampled_thread_t) threads;  // All that have had a tick.
  bool is_recorded;
  ws_backlog_t backlog;
  ws_late_t late;
  uint64_t total;  // In periods of the rate, like the next.
  uint64_t lost;
} ws_samples_t;

// `thread` is an index into `threads`, and `is_late` is what ws_late_mark gave.
WS_MUST_USE ws_status_t ws_samples_add(ws_samples_t *samples, uint32_t thread,
                                       const ws_sample_t *sample, bool is_late);
WS_MUST_USE ws_status_t ws_samples_add_lost(ws_samples_t *samples, uint64_t count);

// Records what need be held no longer. It uses the stack.
WS_MUST_USE ws_status_t ws_samples_flush(ws_samples_t *samples, bool is_last);

void ws_samples_release(ws_samples_t *samples);

#endif
