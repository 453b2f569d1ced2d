// The counts of one module, as a recording stores them. Resolving makes metrics of them.
#ifndef WS_RECORDING_MODULE_COUNTS_H
#define WS_RECORDING_MODULE_COUNTS_H

#include "base/arena.h"
#include "profile/counts.h"
#include "recording/contexts.h"

// Each kind knows what those before it know, but stacks have no blocks. Stored data holds these
// numbers.
typedef enum ws_count_kind_t {
  WS_COUNT_NONE,
  WS_COUNT_ORDER,
  WS_COUNT_CALLS,
  WS_COUNT_BLOCKS,
  WS_COUNT_STACKS,
} ws_count_kind_t;

// By kind, as --count has them. They are also the methods of runs. NULL ends the list.
extern const char *const ws_count_kind_names[];

// Zeroed, with its kind set and its functions sized, it is that of no run.
typedef struct ws_module_counts_t {
  uint32_t module;
  ws_count_kind_t kind;
  bool is_inexact;
  bool may_be_too_high;  // If they are inexact. Only the first placement of probes allows that.
  bool shares_memory;
  uint64_t instance_count;
  uint64_t split_hash;               // 0 if unknown.
  WS_VECTOR(ws_counts_t) functions;  // The defined ones. Their calls are 0 for order and stacks.
  ws_context_sum_t contexts;
} ws_module_counts_t;

void ws_module_counts_release(ws_module_counts_t *counts);

// Adds a function's counts item by item. The first blocks and branches are copied to `arena`.
WS_MUST_USE ws_status_t ws_counts_add(ws_counts_t *sum, const ws_counts_t *counts,
                                      ws_arena_t *arena);

#endif
