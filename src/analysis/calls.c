#include "analysis/calls.h"

typedef struct path_t {
  ws_branch_t branch;
  uint32_t parent;
  uint32_t first_child;
  uint32_t next_sibling;
} path_t;

// Path 0 is the empty one, so 0 also stands for no child and no sibling.
typedef struct paths_t {
  WS_VECTOR(path_t) all;
  ws_key_set_t keys;
  WS_VECTOR(uint32_t) of_node;
  WS_VECTOR(path_t *) kept;
} paths_t;

static ws_status_t extend(paths_t *paths, uint32_t row, uint32_t *inout_path) {
  uint32_t parent = *inout_path;
  if (paths->all.items[parent].branch.row == row) {
    paths->all.items[parent].branch.recursive = true;
    return WS_OK;
  }
  uint32_t key[] = {parent, row};
  WS_TRY(ws_key_set_add(&paths->keys, key, sizeof key, inout_path));
  if (++*inout_path < paths->all.count) return WS_OK;
  uint32_t depth = parent ? paths->all.items[parent].branch.depth + 1 : 0;
  return WS_PUSH(&paths->all, (path_t){.branch = {.row = row, .depth = depth}, .parent = parent});
}

static ws_status_t merge_stacks(paths_t *paths, const ws_profile_t *profile,
                                const ws_table_t *table) {
  const ws_metric_t *calls = ws_calls_metric(profile);
  WS_TRY(WS_PUSH(&paths->all, (path_t){.branch.row = WS_NONE}));
  WS_TRY(WS_RESIZE(&paths->of_node, profile->nodes.count));
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    uint32_t path = node->parent == WS_NONE ? 0 : paths->of_node.items[node->parent];
    ws_chain_t chain = ws_table_chain(table, node->frame);
    while (chain.count) WS_TRY(extend(paths, chain.rows[--chain.count], &path));
    paths->of_node.items[id] = path;
    ws_branch_t *branch = &paths->all.items[path].branch;
    branch->self += ws_node_value(profile->metric, id);
    if (calls) branch->calls += ws_node_value(calls, id);
    branch->recursive |= calls && node->is_recursive;
  }
  return WS_OK;
}

static int compare_lightest_first(const void *first, const void *second) {
  const ws_branch_t *a = &(*(path_t *const *)first)->branch;
  const ws_branch_t *b = &(*(path_t *const *)second)->branch;
  int order = WS_COMPARE(a->inclusive, b->inclusive);
  return order ? order : WS_COMPARE(b->row, a->row);
}

static ws_status_t link_heavy_paths(paths_t *paths, double threshold, uint64_t total) {
  for (size_t id = paths->all.count; id-- > 1;) {
    path_t *path = &paths->all.items[id];
    uint64_t inclusive = path->branch.inclusive += path->branch.self;
    paths->all.items[path->parent].branch.inclusive += inclusive;
    bool has_run = inclusive || path->branch.calls;
    if (has_run && ws_reaches(inclusive, threshold, total)) WS_TRY(WS_PUSH(&paths->kept, path));
  }
  WS_SORT(&paths->kept, compare_lightest_first);
  for (size_t i = 0; i < paths->kept.count; i++) {
    path_t *path = paths->kept.items[i];
    path_t *parent = &paths->all.items[path->parent];
    path->next_sibling = parent->first_child;
    parent->first_child = (uint32_t)(path - paths->all.items);
  }
  return WS_OK;
}

static uint32_t next_path(const path_t *paths, uint32_t id) {
  if (paths[id].first_child) return paths[id].first_child;
  while (id && !paths[id].next_sibling) id = paths[id].parent;
  return paths[id].next_sibling;
}

ws_status_t ws_call_tree_make(const ws_profile_t *profile, const ws_table_t *table,
                              double threshold, ws_call_tree_t *out_tree) {
  *out_tree = (ws_call_tree_t){0};
  paths_t paths = {0};
  ws_status_t status = merge_stacks(&paths, profile, table);
  if (!status) status = link_heavy_paths(&paths, threshold, profile->metric->total);
  for (uint32_t id = 0; !status && (id = next_path(paths.all.items, id));) {
    status = WS_PUSH(out_tree, paths.all.items[id].branch);
  }
  WS_RELEASE(&paths.all);
  ws_key_set_release(&paths.keys);
  WS_RELEASE(&paths.of_node);
  WS_RELEASE(&paths.kept);
  return status;
}

static int compare_edges(const void *first, const void *second) {
  const ws_call_edge_t *a = first;
  const ws_call_edge_t *b = second;
  int order = WS_COMPARE(b->value, a->value);
  return order ? order : WS_COMPARE(a->row, b->row);
}

static ws_status_t collect_edges(const ws_tally_t *tallies, size_t count, ws_call_edges_t *edges) {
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
  for (size_t i = 0; i < walk->steps.count; i++) {
    const ws_walk_step_t *step = &walk->steps.items[i];
    uint32_t from = step->caller == WS_NONE ? WS_NONE : ws_table_chain(table, step->caller).rows[0];
    for (ws_chain_t chain = ws_table_chain(table, step->frame); chain.count;) {
      uint32_t to = chain.rows[--chain.count];
      if (to == row && from != WS_NONE) ws_tally_step(&callers[from], step);
      if (from == row) ws_tally_step(&callees[to], step);
      from = to;
    }
  }
  ws_status_t status = collect_edges(callers, count, &out_neighbours->callers);
  if (!status) status = collect_edges(callees, count, &out_neighbours->callees);
  free(callers);
  return status;
}

void ws_neighbours_release(ws_neighbours_t *neighbours) {
  WS_RELEASE(&neighbours->callers);
  WS_RELEASE(&neighbours->callees);
}
