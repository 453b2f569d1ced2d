// Stacks, merged until they hold only the detail that a view has.
#ifndef WS_ANALYSIS_TREE_H
#define WS_ANALYSIS_TREE_H

#include "analysis/walk.h"

typedef WS_VECTOR(uint32_t) ws_keys_t;

typedef struct ws_stack_sample_t {
  uint64_t time;  // In slices or, without a timeline, a rank in depth-first order.
  uint64_t value;
  uint32_t node;
  uint32_t thread;
} ws_stack_sample_t;

typedef WS_VECTOR(ws_stack_sample_t) ws_stack_samples_t;

// A view sets the first group and zeroes the rest. It can add any metrics of any profiles.
typedef struct ws_stack_tree_t {
  // Appends what the view makes of a frame: one key, or one for each inlined call, innermost first.
  ws_status_t (*add_keys)(void *view, const ws_metric_t *metric, uint32_t frame, ws_keys_t *keys);
  void *view;
  const uint32_t *root;  // If set, stacks start at this key, and those without it are dropped.
  uint64_t slice;        // Nanoseconds, or 0 to ignore the timeline.
  bool by_thread;
  bool folds_recursion;  // A key that follows itself makes its node recursive.
  bool is_flat;          // Callers are dropped.

  ws_nodes_t nodes;  // Their frames are the view's keys.
  ws_index_t index;
  // Of the metric that was added last. The first two are empty if its timeline was used.
  ws_sums_t self;
  ws_tour_t tour;
  ws_stack_samples_t samples;  // In the order of ws_compare_samples.
} ws_stack_tree_t;

// Adds the stacks that have a value.
WS_MUST_USE ws_status_t ws_stack_tree_add(ws_stack_tree_t *tree, const ws_profile_t *profile,
                                          const ws_metric_t *metric);
void ws_stack_tree_release(ws_stack_tree_t *tree);

// Gives the caller the self values, to keep beside those of the next metric.
static inline ws_sums_t ws_stack_tree_take(ws_stack_tree_t *tree) {
  ws_sums_t self = tree->self;
  tree->self = (ws_sums_t){0};
  return self;
}

// For sorting: by thread, time and node.
int ws_compare_samples(const void *first, const void *second);

#endif
