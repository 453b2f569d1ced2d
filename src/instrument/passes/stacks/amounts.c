#include "instrument/passes/stacks/sites.h"

// An edge's amount is its instructions, plus the height of its end, less that of its start. Heights
// cancel along any path between nodes without a balance, which are the root and have height 0.
typedef struct ws_level_t {
  int64_t height;
  uint32_t edge_count;  // Of the tree, that have not been cut off.
  uint32_t edges;       // All those, XORed. Once the node is cut off, the edge towards the root.
} level_t;

static uint32_t other_end(const ws_edge_t *edge, uint32_t node) {
  return edge->from == node ? edge->to : edge->from;
}

static void attach(level_t *level, uint32_t edge) {
  level->edge_count++;
  level->edges ^= edge;
}

// Cuts off a leaf, and goes on while that makes a new one.
static void cut_off(ws_amounts_t *amounts, const ws_graph_t *graph, uint32_t node) {
  level_t *levels = amounts->levels.items;
  while (ws_tree_node(graph, node) != WS_CALLER_NODE && levels[node].edge_count == 1) {
    uint32_t edge = levels[node].edges;
    amounts->leaves.items[amounts->leaves.count++] = node;
    levels[node].edge_count = 0;
    node = other_end(&graph->edges.items[edge], node);
    levels[node].edge_count--;
    levels[node].edges ^= edge;
  }
}

ws_status_t ws_amounts_shift(ws_amounts_t *amounts, const ws_graph_t *graph,
                             const ws_tree_t *tree) {
  amounts->levels.count = amounts->leaves.count = 0;
  WS_TRY(WS_RESIZE(&amounts->levels, graph->nodes.count));
  WS_TRY(WS_RESERVE(&amounts->leaves, graph->nodes.count));
  const ws_edge_t *edges = graph->edges.items;
  level_t *levels = amounts->levels.items;
  int64_t *of_edge = amounts->of_edge.items;
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    if (tree->roles.items[i] != WS_ROLE_DERIVED) continue;
    attach(&levels[edges[i].from], i);
    attach(&levels[edges[i].to], i);
  }
  for (uint32_t node = 0; node < graph->nodes.count; node++) cut_off(amounts, graph, node);
  for (size_t i = amounts->leaves.count; i-- > 0;) {
    uint32_t node = amounts->leaves.items[i];
    uint32_t edge = levels[node].edges;
    int64_t step = edges[edge].from == node ? of_edge[edge] : -of_edge[edge];
    levels[node].height = levels[other_end(&edges[edge], node)].height + step;
  }
  for (size_t i = 0; i < graph->edges.count; i++) {
    of_edge[i] += levels[edges[i].to].height - levels[edges[i].from].height;
  }
  return WS_OK;
}
