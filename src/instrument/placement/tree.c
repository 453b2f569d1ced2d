#include "instrument/placement/tree.h"

static inline void offer(ws_tree_t *tree, const ws_graph_t *graph, uint32_t index,
                         bool spares_tables) {
  const ws_edge_t *edge = &graph->edges.items[index];
  uint64_t cost = tree->weights.costs.items[index] + 1U;
  if (spares_tables && edge->kind == WS_EDGE_TABLE_ARM) cost += UINT16_MAX + 1;
  uint64_t candidate = cost << 32 | index;
  uint64_t *best = &tree->candidates.items[edge->to];
  *best = candidate > *best ? candidate : *best;
}

static inline void take_best(ws_tree_t *tree, const ws_graph_t *graph, uint32_t node) {
  if (graph->nodes.items[node].kind != WS_NODE_BALANCED || !tree->candidates.items[node]) return;
  uint32_t edge = (uint32_t)tree->candidates.items[node];
  tree->roles.items[edge] = WS_ROLE_DERIVED;
  tree->parents.items[node] = graph->edges.items[edge].from;
}

// Only the top of a loop could close a cycle, so those choose last, and the inner ones first.
static void choose_for_loop(ws_tree_t *tree, const ws_graph_t *graph, uint32_t top,
                            bool spares_tables) {
  for (uint32_t edge = tree->first_edges.items[top]; edge != WS_NONE;
       edge = tree->next_edges.items[edge]) {
    if (ws_root_of(tree->parents.items, graph->edges.items[edge].from) == top) continue;
    offer(tree, graph, edge, spares_tables);
  }
  take_best(tree, graph, top);
}

ws_status_t ws_tree_choose(ws_tree_t *tree, const ws_graph_t *graph, const uint8_t *code,
                           bool spares_tables) {
  WS_TRY(ws_weigh_edges(&tree->weights, graph, code));
  return ws_tree_choose_as_weighed(tree, graph, spares_tables);
}

// Each node takes the edge to it that would cost most to count.
ws_status_t ws_tree_choose_as_weighed(ws_tree_t *tree, const ws_graph_t *graph,
                                      bool spares_tables) {
  tree->entry_is_calls = false;
  WS_TRY(WS_RESERVE(&tree->roles, graph->edges.count));
  WS_TRY(WS_RESERVE(&tree->next_edges, graph->edges.count));
  WS_TRY(WS_RESERVE(&tree->first_edges, graph->nodes.count));
  WS_TRY(WS_RESERVE(&tree->parents, graph->nodes.count));
  WS_TRY(WS_RESERVE(&tree->candidates, graph->nodes.count));
  const ws_graph_node_t *nodes = graph->nodes.items;
  uint32_t node_count = (uint32_t)graph->nodes.count;
  memset(tree->roles.items, WS_ROLE_COUNTED, graph->edges.count);
  for (uint32_t node = 0; node < node_count; node++) {
    tree->parents.items[node] = node;
    tree->first_edges.items[node] = WS_NONE;
    tree->candidates.items[node] = 0;
  }
  for (uint32_t edge = 0; edge < graph->edges.count; edge++) {
    uint32_t to = graph->edges.items[edge].to;
    if (nodes[to].loop_depth) {
      tree->next_edges.items[edge] = tree->first_edges.items[to];
      tree->first_edges.items[to] = edge;
    } else {
      offer(tree, graph, edge, spares_tables);
    }
  }
  for (uint32_t node = 0; node < node_count; node++) take_best(tree, graph, node);
  for (uint32_t node = node_count; node-- > 0;) {
    if (nodes[node].loop_depth) choose_for_loop(tree, graph, node, spares_tables);
  }
  return WS_OK;
}

void ws_tree_release(ws_tree_t *tree) {
  WS_RELEASE(&tree->roles);
  ws_go_flow_release(&tree->weights.go);
  WS_RELEASE(&tree->weights.costs);
  WS_RELEASE(&tree->weights.guesses);
  WS_RELEASE(&tree->parents);
  WS_RELEASE(&tree->candidates);
  WS_RELEASE(&tree->first_edges);
  WS_RELEASE(&tree->next_edges);
}
