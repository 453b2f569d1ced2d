// Stacks, merged until they hold only the detail that a view has.
#ifndef WS_ANALYSIS_TREE_H
#define WS_ANALYSIS_TREE_H

#include "analysis/walk.h"

typedef WS_VECTOR(uint32_t) ws_keys_t;

// A view sets the first group and zeroes the rest. It can add any metrics of any profiles.
typedef struct ws_stack_tree_t {
  // Appends what the view makes of a frame: one key, or one for each inlined call, innermost first.
  ws_status_t (*add_keys)(void *view, const ws_metric_t *metric, uint32_t frame, ws_keys_t *keys);
  void *view;
  bool by_thread;
  bool folds_recursion;  // A key that follows itself makes its node recursive.
  bool is_flat;          // Callers are dropped.
  const uint32_t
      *root;  // If set, stacks start at their outermost key like this. Others are dropped.

  ws_nodes_t nodes;  // Their frames are the view's keys.
  ws_index_t index;
} ws_stack_tree_t;

void ws_stack_tree_release(ws_stack_tree_t *tree);

// Adds the stacks that have a value, and gives the self value of each node so far. Release those
// also after a failure.
WS_MUST_USE ws_status_t ws_stack_tree_add(ws_stack_tree_t *tree, const ws_profile_t *profile,
                                          const ws_metric_t *metric, ws_sums_t *out_self);

typedef struct ws_stack_sample_t {
  uint64_t time;
  uint64_t value;
  uint32_t node;
  uint32_t thread;
} ws_stack_sample_t;

typedef WS_VECTOR(ws_stack_sample_t) ws_stack_samples_t;

// The same for a tree without `root`, but gives the values by thread and then by time, in units of
// `slice` nanoseconds. Where that is 0 or the metric has no timeline, a time is a rank in
// depth-first order.
WS_MUST_USE ws_status_t ws_stack_tree_add_samples(ws_stack_tree_t *tree,
                                                  const ws_profile_t *profile,
                                                  const ws_metric_t *metric, uint64_t slice,
                                                  ws_stack_samples_t *out_samples);

// For sorting, in that order.
int ws_compare_samples(const void *first, const void *second);

#endif
