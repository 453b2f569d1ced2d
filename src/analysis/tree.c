#include "analysis/tree.h"

#include "analysis/metrics.h"

typedef struct key_range_t {
  size_t start;
  size_t end;  // 0 until the frame is met.
} key_range_t;

typedef struct merger_t {
  ws_stack_tree_t *tree;
  const ws_profile_t *profile;
  const ws_metric_t *metric;
  ws_keys_t keys;
  WS_VECTOR(key_range_t) ranges;  // By frame.
  WS_VECTOR(uint32_t) merged;     // By the profile's node: the tree's.
} merger_t;

static ws_status_t merge_stack(merger_t *merger, const ws_node_t *stack, uint32_t *out_node) {
  ws_stack_tree_t *tree = merger->tree;
  key_range_t *range = &merger->ranges.items[stack->frame];
  if (!range->end) {
    range->start = merger->keys.count;
    WS_TRY(tree->add_keys(tree->view, merger->metric, stack->frame, &merger->keys));
    range->end = merger->keys.count;
  }
  uint32_t thread = tree->by_thread ? stack->thread : WS_ANY_THREAD;
  bool is_outermost = stack->parent == WS_NONE || tree->is_flat;
  uint32_t node = is_outermost ? WS_NONE : merger->merged.items[stack->parent];
  for (size_t i = range->end; i-- > range->start;) {
    uint32_t key = merger->keys.items[i];
    if (tree->root && node == WS_NONE && key != *tree->root) continue;
    if (tree->folds_recursion && node != WS_NONE && tree->nodes.items[node].frame == key) {
      tree->nodes.items[node].is_recursive = true;
    } else {
      WS_TRY(ws_nodes_add(&tree->nodes, &tree->index, node, key, thread, &node));
    }
  }
  *out_node = node;
  if (node == WS_NONE || ws_is_sampled(merger->metric)) return WS_OK;
  tree->nodes.items[node].is_recursive |= stack->is_recursive;
  tree->nodes.items[node].lacks_callers |= stack->lacks_callers;
  return WS_OK;
}

static ws_status_t merge(merger_t *merger) {
  const ws_nodes_t *stacks = &merger->profile->nodes;
  WS_TRY(WS_RESIZE(&merger->ranges, merger->profile->frames.count));
  WS_TRY(WS_RESIZE(&merger->merged, stacks->count));
  uint32_t *is_needed = merger->merged.items;
  for (size_t id = stacks->count; id-- > 0;) {
    if (ws_node_value(merger->metric, id)) is_needed[id] = true;
    if (is_needed[id] && stacks->items[id].parent != WS_NONE)
      is_needed[stacks->items[id].parent] = true;
  }
  for (size_t id = 0; id < stacks->count; id++) {
    if (is_needed[id]) WS_TRY(merge_stack(merger, &stacks->items[id], &merger->merged.items[id]));
  }
  return WS_OK;
}

int ws_compare_samples(const void *first, const void *second) {
  const ws_stack_sample_t *a = first, *b = second;
  int order = WS_COMPARE(a->thread, b->thread);
  if (!order) order = WS_COMPARE(a->time, b->time);
  return order ? order : WS_COMPARE(a->node, b->node);
}

static ws_status_t add_sample(ws_stack_tree_t *tree, uint64_t time, uint64_t value, uint32_t node) {
  if (node == WS_NONE) return WS_OK;
  return WS_PUSH(&tree->samples,
                 (ws_stack_sample_t){time, value, node, tree->nodes.items[node].thread});
}

static ws_status_t add_timeline(const merger_t *merger, ws_stack_tree_t *tree) {
  const ws_profile_t *profile = merger->profile;
  for (size_t i = 0; i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (!ws_event_counts_for(profile, event, merger->metric)) continue;
    WS_TRY(add_sample(tree, event->time / tree->slice, event->value,
                      merger->merged.items[event->node]));
  }
  return WS_OK;
}

static ws_status_t add_sums(const merger_t *merger, ws_stack_tree_t *tree) {
  WS_TRY(WS_RESIZE(&tree->self, tree->nodes.count));
  for (size_t id = 0; id < merger->merged.count; id++) {
    uint64_t value = ws_node_value(merger->metric, id);
    uint32_t node = merger->merged.items[id];
    if (value && node != WS_NONE) tree->self.items[node] += value;
  }
  WS_TRY(ws_tour_make(&tree->nodes, &tree->self, &tree->tour));
  for (size_t i = 0; i < tree->tour.order.count; i++) {
    uint32_t node = tree->tour.order.items[i];
    uint64_t value = tree->self.items[node];
    if (value) WS_TRY(add_sample(tree, tree->samples.count, value, node));
  }
  return WS_OK;
}

static void sort_and_join(ws_stack_samples_t *samples) {
  WS_SORT(samples, ws_compare_samples);
  size_t kept = 0;
  for (size_t i = 0; i < samples->count; i++) {
    if (kept && ws_compare_samples(&samples->items[kept - 1], &samples->items[i]) == 0) {
      samples->items[kept - 1].value += samples->items[i].value;
    } else {
      samples->items[kept++] = samples->items[i];
    }
  }
  samples->count = kept;
}

static void release_values(ws_stack_tree_t *tree) {
  WS_RELEASE(&tree->self);
  ws_tour_release(&tree->tour);
  WS_RELEASE(&tree->samples);
}

ws_status_t ws_stack_tree_add(ws_stack_tree_t *tree, const ws_profile_t *profile,
                              const ws_metric_t *metric) {
  release_values(tree);
  merger_t merger = {tree, profile, .metric = metric};
  bool is_timed = tree->slice && ws_has_timeline(metric);
  ws_status_t status = merge(&merger);
  if (!status) status = is_timed ? add_timeline(&merger, tree) : add_sums(&merger, tree);
  sort_and_join(&tree->samples);
  WS_RELEASE(&merger.keys);
  WS_RELEASE(&merger.ranges);
  WS_RELEASE(&merger.merged);
  return status;
}

void ws_stack_tree_release(ws_stack_tree_t *tree) {
  release_values(tree);
  WS_RELEASE(&tree->nodes);
  ws_index_release(&tree->index);
}
