#include "analysis/calls.h"

#include "analysis/tree.h"

typedef struct path_t {
  ws_branch_t branch;
  uint32_t node;
  uint32_t parent;
} path_t;

typedef struct paths_t {
  const ws_table_t *table;
  ws_stack_tree_t tree;
  ws_sums_t calls;
  WS_VECTOR(path_t) kept;  // By parent, lightest first.
  WS_VECTOR(path_t) pending;
} paths_t;

static ws_status_t add_rows(void *view, const ws_metric_t *metric __attribute__((unused)),
                            uint32_t frame, ws_keys_t *keys) {
  ws_chain_t chain = ws_table_chain(((paths_t *)view)->table, frame);
  for (size_t level = 0; level < chain.count; level++) WS_TRY(WS_PUSH(keys, chain.rows[level]));
  return WS_OK;
}

static int compare_paths(const void *first, const void *second) {
  const path_t *a = first, *b = second;
  int order = WS_COMPARE(a->parent, b->parent);
  if (!order) order = WS_COMPARE(a->branch.inclusive, b->branch.inclusive);
  return order ? order : WS_COMPARE(b->branch.row, a->branch.row);
}

static ws_status_t keep_heavy_paths(paths_t *paths, const ws_profile_t *profile, double threshold) {
  const ws_metric_t *calls = ws_calls_metric(profile);
  ws_stack_tree_t *tree = &paths->tree;
  if (calls) WS_TRY(ws_stack_tree_add(tree, profile, calls));
  paths->calls = ws_stack_tree_take(tree);
  WS_TRY(ws_stack_tree_add(tree, profile, profile->metric));
  for (uint32_t id = 0; id < tree->nodes.count; id++) {
    const ws_node_t *node = &tree->nodes.items[id];
    ws_branch_t branch = {
        .row = node->frame, .self = tree->self.items[id], .inclusive = tree->tour.totals.items[id]};
    branch.calls = ws_sum_at(&paths->calls, id);
    branch.recursive = node->is_recursive;
    if (!ws_reaches(branch.inclusive, threshold, profile->metric->total)) continue;
    WS_TRY(WS_PUSH(&paths->kept, (path_t){branch, id, node->parent}));
  }
  WS_SORT(&paths->kept, compare_paths);
  return WS_OK;
}

static ws_status_t list_branches(paths_t *paths, ws_call_tree_t *branches) {
  path_t *kept = paths->kept.items;
  for (uint32_t node = WS_NONE, depth = 0;;) {
    size_t at = WS_COUNT_BELOW(kept, paths->kept.count, parent, node);
    for (; at < paths->kept.count && kept[at].parent == node; at++) {
      kept[at].branch.depth = depth;
      WS_TRY(WS_PUSH(&paths->pending, kept[at]));
    }
    if (!paths->pending.count) return WS_OK;
    const path_t *heaviest = &paths->pending.items[--paths->pending.count];
    WS_TRY(WS_PUSH(branches, heaviest->branch));
    node = heaviest->node;
    depth = heaviest->branch.depth + 1;
  }
}

ws_status_t ws_call_tree_make(const ws_profile_t *profile, const ws_table_t *table, uint32_t root,
                              double threshold, ws_call_tree_t *out_tree) {
  *out_tree = (ws_call_tree_t){0};
  paths_t paths = {table, .tree = {add_rows, &paths, .folds_recursion = true,
                                   .root = root == WS_NONE ? NULL : &root}};
  ws_status_t status = keep_heavy_paths(&paths, profile, threshold);
  if (!status) status = list_branches(&paths, out_tree);
  ws_stack_tree_release(&paths.tree);
  WS_RELEASE(&paths.calls);
  WS_RELEASE(&paths.kept);
  WS_RELEASE(&paths.pending);
  return status;
}

static int compare_edges(const void *first, const void *second) {
  const ws_call_edge_t *a = first;
  const ws_call_edge_t *b = second;
  int order = WS_COMPARE(b->value, a->value);
  return order ? order : WS_COMPARE(a->row, b->row);
}

static ws_status_t list_edges(const ws_tally_t *tallies, size_t count, ws_call_edges_t *edges) {
  for (uint32_t row = 0; row < count; row++) {
    if (tallies[row].value) WS_TRY(WS_PUSH(edges, (ws_call_edge_t){row, tallies[row].value}));
  }
  WS_SORT(edges, compare_edges);
  return WS_OK;
}

static bool has_folded_calls(const ws_profile_t *profile, const ws_table_t *table, uint32_t row) {
  for (size_t id = 0; ws_calls_metric(profile) && id < profile->nodes.count; id++) {
    if (!profile->nodes.items[id].lacks_callers) continue;
    if (ws_table_chain(table, profile->nodes.items[id].frame).rows[0] == row) return true;
  }
  return false;
}

ws_status_t ws_neighbours_make(const ws_walk_t *walk, const ws_table_t *table, uint32_t row,
                               ws_neighbours_t *out_neighbours) {
  *out_neighbours =
      (ws_neighbours_t){.lacks_recursion = has_folded_calls(walk->profile, table, row)};
  size_t count = table->rows.count;
  ws_tally_t *callers = calloc(2 * count, sizeof *callers);
  if (!callers) return ws_out_of_memory();
  ws_tally_t *callees = callers + count;
  for (ws_step_t step = {0}; ws_tour_next(&walk->tour, &step);) {
    uint32_t from = step.caller == WS_NONE ? WS_NONE : ws_table_chain(table, step.caller).rows[0];
    for (ws_chain_t chain = ws_table_chain(table, step.frame); chain.count;) {
      uint32_t to = chain.rows[--chain.count];
      if (to == row && from != WS_NONE) ws_tally_step(&callers[from], &step);
      if (from == row) ws_tally_step(&callees[to], &step);
      from = to;
    }
  }
  ws_status_t status = list_edges(callers, count, &out_neighbours->callers);
  if (!status) status = list_edges(callees, count, &out_neighbours->callees);
  free(callers);
  return status;
}

void ws_neighbours_release(ws_neighbours_t *neighbours) {
  WS_RELEASE(&neighbours->callers);
  WS_RELEASE(&neighbours->callees);
}
