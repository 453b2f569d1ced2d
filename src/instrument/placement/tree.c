#include "instrument/placement/tree.h"

// The arrays of a tree and its graph. As a local copy, no store of a role can change them.
typedef struct chooser_t {
  const ws_graph_node_t *nodes;
  const ws_edge_t *edges;
  const uint16_t *costs;
  uint8_t *roles;
  uint32_t *parents;
  uint64_t *candidates;
  uint32_t *first_edges;
  uint32_t *next_edges;
  bool spares_tables;
} chooser_t;

static inline void offer(const chooser_t *chooser, uint32_t index) {
  const ws_edge_t *edge = &chooser->edges[index];
  uint64_t cost = chooser->costs[index] + 1U;
  if (chooser->spares_tables && edge->kind == WS_EDGE_TABLE_ARM) cost += UINT16_MAX + 1;
  uint64_t candidate = cost << 32 | index;
  uint64_t *best = &chooser->candidates[edge->to];
  *best = candidate > *best ? candidate : *best;
}

// Without a branch, which could not be predicted. No candidate reads as the entry's edge.
static inline void take_best(const chooser_t *chooser, uint32_t node) {
  uint64_t best = chooser->candidates[node];
  bool takes = (chooser->nodes[node].kind == WS_NODE_BALANCED) & (best != 0);
  uint32_t edge = (uint32_t)best, from = chooser->edges[edge].from;
  _Static_assert(WS_ROLE_DERIVED == WS_ROLE_COUNTED - 1, "each edge is taken at most once");
  chooser->roles[edge] -= takes;
  chooser->parents[node] = node + takes * (from - node);
}

// Only the top of a loop could close a cycle, so those choose last, and the inner ones first.
static inline void choose_for_loop(const chooser_t *chooser, uint32_t top) {
  for (uint32_t edge = chooser->first_edges[top]; edge != WS_NONE;
       edge = chooser->next_edges[edge]) {
    if (ws_root_of(chooser->parents, chooser->edges[edge].from) != top) offer(chooser, edge);
  }
  take_best(chooser, top);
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
  const chooser_t chooser = {
      graph->nodes.items,      graph->edges.items,     tree->weights.costs.items,
      tree->roles.items,       tree->parents.items,    tree->candidates.items,
      tree->first_edges.items, tree->next_edges.items, spares_tables};
  uint32_t node_count = (uint32_t)graph->nodes.count, edge_count = (uint32_t)graph->edges.count;
  memset(chooser.roles, WS_ROLE_COUNTED, edge_count);
  memset(chooser.candidates, 0, node_count * sizeof *chooser.candidates);
  memset(chooser.first_edges, 0xff, node_count * sizeof *chooser.first_edges);  // WS_NONE
  bool has_loop = false;
  for (uint32_t edge = 0; edge < edge_count; edge++) {
    uint32_t to = chooser.edges[edge].to;
    if (chooser.nodes[to].loop_depth) {
      chooser.next_edges[edge] = chooser.first_edges[to];
      chooser.first_edges[to] = edge;
      has_loop = true;
    } else {
      offer(&chooser, edge);
    }
  }
  for (uint32_t node = 0; node < node_count; node++) take_best(&chooser, node);
  for (uint32_t node = has_loop ? node_count : 0; node-- > 0;) {
    if (chooser.nodes[node].loop_depth) choose_for_loop(&chooser, node);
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
