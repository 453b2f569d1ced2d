// Shares work among the processors, with the result that one thread would give. Where a thread
// cannot be started, the caller's does its part.
#ifndef WS_BASE_OS_PARALLEL_H
#define WS_BASE_OS_PARALLEL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

// One, and one more for each `size_worth_a_thread` of `size`, as far as there are processors.
size_t ws_thread_count(uint64_t size, uint64_t size_worth_a_thread);

// Neighbouring items.
typedef struct ws_batch_t {
  uint32_t first;
  uint32_t end;
  uint32_t thread;  // Which one works on them, counted from 0.
} ws_batch_t;

// A `scratch` starts zeroed, and serves one batch after another. There are a few more than threads.
typedef struct ws_batch_job_t {
  // Threads call it at the same time.
  ws_status_t (*work)(const void *context, void *scratch, ws_batch_t batch);
  // Follows `work`, for one batch at a time and in their order, on any thread. May be NULL.
  ws_status_t (*keep)(void *context, void *scratch, ws_batch_t batch);
  void (*release)(void *scratch);  // May be NULL.
  size_t scratch_size;
  void *context;
  bool needs_one_thread;
} ws_batch_job_t;

typedef struct ws_items_t {
  uint32_t count;
  // A batch ends once its items' sizes reach `batch_size`. Without `size_of`, each has the size 1.
  size_t (*size_of)(const void *context, uint32_t item);
  const void *context;
  size_t batch_size;
  size_t thread_count;  // From ws_thread_count.
} ws_items_t;

// Gives the error of the first batch that has one. The threads end before this returns.
WS_MUST_USE ws_status_t ws_run_in_batches(ws_items_t items, ws_batch_job_t job);

// One piece of work beside the caller's. Set the first two fields, and leave the rest zero.
typedef struct ws_aside_t {
  ws_status_t (*work)(void *context);
  void *context;
  bool has_thread;
  pthread_t thread;
  ws_status_t status;
} ws_aside_t;

// Unless it is worth a thread, the work is done before this returns.
void ws_aside_start(ws_aside_t *aside, bool is_worth_a_thread);
// Both wait for the work, and accept one that was never started. The second gives its status, once.
void ws_aside_wait(ws_aside_t *aside);
WS_MUST_USE ws_status_t ws_aside_finish(ws_aside_t *aside);

// As ws_sort, and the merging keeps the order of equal items.
void ws_sort_in_threads(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *));

#endif
