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

static ws_status_t add_self(const merger_t *merger, ws_sums_t *self) {
  WS_TRY(WS_RESIZE(self, merger->tree->nodes.count));
  for (size_t id = 0; id < merger->merged.count; id++) {
    uint64_t value = ws_node_value(merger->metric, id);
    if (value && merger->merged.items[id] != WS_NONE)
      self->items[merger->merged.items[id]] += value;
  }
  return WS_OK;
}

static ws_status_t add_events(const merger_t *merger, uint64_t slice, ws_stack_samples_t *samples) {
  const ws_profile_t *profile = merger->profile;
  for (size_t i = 0; i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (!ws_event_counts_for(profile, event, merger->metric)) continue;
    uint32_t node = merger->merged.items[event->node];
    WS_TRY(WS_PUSH(samples, (ws_stack_sample_t){event->time / slice, event->value, node,
                                                merger->tree->nodes.items[node].thread}));
  }
  return WS_OK;
}

static ws_status_t add_in_tour_order(const merger_t *merger, ws_stack_samples_t *samples) {
  ws_sums_t self = {0};
  ws_tour_t tour = {0};
  ws_status_t status = add_self(merger, &self);
  if (!status) status = ws_tour_make(&merger->tree->nodes, &self, &tour);
  for (size_t i = 0; i < tour.order.count && !status; i++) {
    uint32_t node = tour.order.items[i];
    ws_stack_sample_t sample = {samples->count, self.items[node], node, tour.nodes[node].thread};
    if (sample.value) status = WS_PUSH(samples, sample);
  }
  WS_RELEASE(&self);
  ws_tour_release(&tour);
  return status;
}

static ws_status_t finish(merger_t *merger, ws_status_t status) {
  WS_RELEASE(&merger->keys);
  WS_RELEASE(&merger->ranges);
  WS_RELEASE(&merger->merged);
  return status;
}

ws_status_t ws_stack_tree_add(ws_stack_tree_t *tree, const ws_profile_t *profile,
                              const ws_metric_t *metric, ws_sums_t *out_self) {
  *out_self = (ws_sums_t){0};
  merger_t merger = {tree, profile, .metric = metric};
  ws_status_t status = merge(&merger);
  return finish(&merger, status ? status : add_self(&merger, out_self));
}

int ws_compare_samples(const void *first, const void *second) {
  const ws_stack_sample_t *a = first, *b = second;
  int order = WS_COMPARE(a->thread, b->thread);
  if (!order) order = WS_COMPARE(a->time, b->time);
  return order ? order : WS_COMPARE(a->node, b->node);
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

ws_status_t ws_stack_tree_add_samples(ws_stack_tree_t *tree, const ws_profile_t *profile,
                                      const ws_metric_t *metric, uint64_t slice,
                                      ws_stack_samples_t *out_samples) {
  *out_samples = (ws_stack_samples_t){0};
  merger_t merger = {tree, profile, .metric = metric};
  ws_status_t status = merge(&merger);
  if (!status) {
    status = slice && ws_has_timeline(metric) ? add_events(&merger, slice, out_samples)
                                              : add_in_tour_order(&merger, out_samples);
  }
  sort_and_join(out_samples);
  return finish(&merger, status);
}

void ws_stack_tree_release(ws_stack_tree_t *tree) {
  WS_RELEASE(&tree->nodes);
  ws_index_release(&tree->index);
}
