// A hot edge may also be derived forward, as what enters its start less what else leaves it, and a
// hot entry is known from the calls. That saves a third of the increments. But a call that a trap
// cut short then seems to have gone on, so the solver takes one off for each trap, wherever it was.
// Only a count so high that this hardly matters is derived so.
#include "instrument/placement/guided_tree.h"

#include "instrument/placement/choices.h"
#include "wasm/edit/editor.h"

enum { HOT_COUNT = 1000 };
// For the search that shows that a function does not call itself.
enum { SEARCH_STEP_LIMIT = 5000, SEARCH_CALL_LIMIT = 64 };

typedef struct chooser_t {
  const ws_module_flow_t *flow;
  ws_graph_t graph;
  ws_tree_t tree;
  ws_edge_counts_t counts;
  WS_VECTOR(uint8_t) usual;
  WS_VECTOR(uint32_t) leading;  // For each node, the edge to it in the directed tree.
  WS_VECTOR(uint32_t) path;
} chooser_t;

ws_status_t ws_tree_follow(ws_tree_t *tree, const ws_graph_t *graph, const ws_counts_t *counts,
                           ws_edge_counts_t *inout_edges) {
  WS_TRY(ws_count_edges(graph, counts, inout_edges));
  ws_weigh_counted_edges(&tree->weights, graph, inout_edges->items);
  return ws_tree_choose_as_weighed(tree, graph, false);
}

// A trap cuts short the call that it is in, and those that expect that one always to return. No
// other stands where the balance counts on it. So only a function that always returns can have
// several, by calling itself.
static bool loses_one_call_at_most(const ws_module_flow_t *flow, uint32_t defined) {
  const ws_outline_t *outline = &flow->outline;
  const ws_module_t *module = outline->module;
  if (flow->returns.may_not_return.items[module->imported_function_count + defined]) return true;
  uint32_t reached[SEARCH_CALL_LIMIT] = {defined};
  for (uint32_t next = 0, count = 1, steps = 0; next < count; next++) {
    ws_reader_t reader = ws_body_reader(module, reached[next]);
    const uint32_t *start = &outline->starts.items[reached[next]];
    if ((steps += start[1] - start[0]) > SEARCH_STEP_LIMIT) return false;
    for (uint32_t i = start[0]; i < start[1]; i++) {
      ws_instruction_t call = {0};
      ws_read_outlined(&reader, outline->offsets.items[i], &call);
      const ws_opcode_info_t *info = &ws_opcodes[call.opcode];
      if (info->flow != WS_FLOW_CALLS && info->flow != WS_FLOW_TAIL_CALLS) continue;
      uint32_t callee = call.index - module->imported_function_count, known = 0;
      if (info->immediate != WS_IMMEDIATE_FUNCTION || callee == defined) return false;
      while (known < count && reached[known] != callee) known++;
      if (known == SEARCH_CALL_LIMIT) return false;
      if (known == count) reached[count++] = callee;
    }
  }
  return true;
}

static void derive_if_free(chooser_t *chooser, uint32_t edge) {
  ws_tree_t *tree = &chooser->tree;
  if (!ws_tree_join(tree->parents.items, &chooser->graph.edges.items[edge])) return;
  tree->roles.items[edge] = WS_ROLE_DERIVED;
}

// Traps are found by the counters at the boundary, so those stay.
static bool may_go_either_way(const chooser_t *chooser, uint32_t edge) {
  const ws_graph_t *graph = &chooser->graph;
  return chooser->counts.items[edge] >= HOT_COUNT &&
         !graph->nodes.items[graph->edges.items[edge].to].is_boundary;
}

static ws_status_t derive_hot_edges(chooser_t *chooser) {
  const ws_graph_t *graph = &chooser->graph;
  ws_tree_t *tree = &chooser->tree;
  WS_TRY(WS_RESERVE(&tree->candidates, graph->edges.count));
  size_t count = 0;
  for (uint32_t edge = WS_ENTRY_EDGE + 1; edge < graph->edges.count; edge++) {
    // It has no place for a probe, and leads to a node of its own.
    if (graph->edges.items[edge].kind == WS_EDGE_FALSE) {
      derive_if_free(chooser, edge);
    } else if (may_go_either_way(chooser, edge)) {
      tree->candidates.items[count++] = (uint64_t)tree->weights.costs.items[edge] << 32 | edge;
    }
  }
  ws_sort(tree->candidates.items, count, sizeof(uint64_t), ws_compare_u64);
  while (count > 0) derive_if_free(chooser, (uint32_t)tree->candidates.items[--count]);
  return WS_OK;
}

// The directed tree joins the rest. Going outward from the root keeps its edges' direction.
static void derive_cold_edges(chooser_t *chooser) {
  const ws_graph_t *graph = &chooser->graph;
  uint32_t *parents = chooser->tree.parents.items, *path = chooser->path.items;
  for (uint32_t i = 0; i < graph->nodes.count; i++) {
    size_t length = 0;
    for (uint32_t node = i; ws_root_of(parents, node) != WS_CALLER_NODE;) {
      path[length] = chooser->leading.items[node];
      node = graph->edges.items[path[length++]].from;
    }
    while (length > 0) derive_if_free(chooser, path[--length]);
  }
}

static ws_status_t free_hot_edges(chooser_t *chooser) {
  const ws_graph_t *graph = &chooser->graph;
  ws_tree_t *tree = &chooser->tree;
  WS_TRY(WS_RESERVE(&chooser->leading, graph->nodes.count));
  WS_TRY(WS_RESERVE(&chooser->path, graph->nodes.count));
  for (uint32_t i = 0; i < graph->nodes.count; i++) tree->parents.items[i] = ws_tree_node(graph, i);
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    if (tree->roles.items[i] == WS_ROLE_DERIVED)
      chooser->leading.items[graph->edges.items[i].to] = i;
    tree->roles.items[i] = WS_ROLE_COUNTED;
  }
  WS_TRY(derive_hot_edges(chooser));
  derive_cold_edges(chooser);
  tree->entry_is_calls = tree->roles.items[WS_ENTRY_EDGE] == WS_ROLE_COUNTED &&
                         may_go_either_way(chooser, WS_ENTRY_EDGE);
  return WS_OK;
}

static bool has_hot_edge(const chooser_t *chooser) {
  for (uint32_t i = 0; i < chooser->counts.count; i++) {
    if (may_go_either_way(chooser, i)) return true;
  }
  return false;
}

static ws_status_t choose(chooser_t *chooser, uint32_t defined, const ws_counts_t *counts,
                          ws_writer_t *choices) {
  ws_graph_t *graph = &chooser->graph;
  ws_tree_t *tree = &chooser->tree;
  WS_TRY(ws_graph_build(graph, chooser->flow, defined));
  WS_TRY(ws_tree_choose(tree, graph, chooser->flow->outline.module->bytes.data, false));
  WS_TRY(WS_RESERVE(&chooser->usual, graph->edges.count));
  memcpy(chooser->usual.items, tree->roles.items, graph->edges.count);
  WS_TRY(ws_tree_follow(tree, graph, counts, &chooser->counts));
  if (has_hot_edge(chooser) && loses_one_call_at_most(chooser->flow, defined)) {
    WS_TRY(free_hot_edges(chooser));
  }
  ws_write_choice(choices, defined, graph, chooser->usual.items, tree);
  return ws_writer_status(choices);
}

ws_status_t ws_choose_by_guide(const ws_module_flow_t *flow, const ws_counts_t *functions,
                               ws_writer_t *choices) {
  const ws_module_t *module = flow->outline.module;
  chooser_t chooser = {.flow = flow, .graph.maps_code = true};
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; i < module->bodies.count && !status; i++) {
    // A function with no local to spare keeps its counters off the arms of tables.
    if (!functions[i].first_call || ws_local_count(module, i) >= WS_LOCAL_LIMIT) continue;
    status = choose(&chooser, i, &functions[i], choices);
  }
  ws_graph_release(&chooser.graph);
  ws_tree_release(&chooser.tree);
  WS_RELEASE(&chooser.counts);
  WS_RELEASE(&chooser.usual);
  WS_RELEASE(&chooser.leading);
  WS_RELEASE(&chooser.path);
  return status;
}
