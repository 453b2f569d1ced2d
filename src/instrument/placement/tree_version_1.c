// The placement of version 1, which counters from that version need: the spanning tree with the
// most costly edges, whichever way they point.
#include "instrument/placement/tree.h"

// A candidate is an edge in the low half, and its cheapness above that.
enum { KEY_SHIFT = 32 };

// Adds an edge to the tree, unless it would close a cycle.
static ws_edge_role_t offer(uint32_t *parents, const ws_edge_t *edge) {
  return ws_tree_join(parents, edge) ? WS_ROLE_DERIVED : WS_ROLE_COUNTED;
}

ws_status_t ws_tree_choose_version_1(ws_tree_t *tree, const ws_graph_t *graph, const uint8_t *code,
                                     bool spares_tables) {
  WS_TRY(ws_weigh_edges(&tree->weights, graph, code));
  WS_TRY(WS_RESERVE(&tree->roles, graph->edges.count));
  WS_TRY(WS_RESERVE(&tree->parents, graph->nodes.count));
  WS_TRY(WS_RESERVE(&tree->candidates, graph->edges.count));
  const ws_edge_t *edges = graph->edges.items;
  uint8_t *roles = tree->roles.items;
  uint32_t *parents = tree->parents.items;
  uint64_t *candidates = tree->candidates.items;
  for (uint32_t i = 0; i < graph->nodes.count; i++) parents[i] = ws_tree_node(graph, i);
  size_t count = 0;
  for (size_t i = 0; i < graph->edges.count; i++) {
    ws_edge_kind_t kind = edges[i].kind;
    if (i == WS_ENTRY_EDGE || kind == WS_EDGE_NO_RETURN) {
      roles[i] = WS_ROLE_KNOWN;
    } else if (kind == WS_EDGE_FALSE || (spares_tables && kind == WS_EDGE_TABLE_ARM)) {
      // The first kind leads to a node of its own, so it never closes a cycle.
      roles[i] = (uint8_t)offer(parents, &edges[i]);
    } else {
      candidates[count++] = (uint64_t)(UINT16_MAX - tree->weights.costs.items[i]) << KEY_SHIFT | i;
    }
  }
  ws_sort(candidates, count, sizeof *candidates, ws_compare_u64);
  for (size_t i = 0; i < count; i++) {
    uint32_t edge = (uint32_t)candidates[i];
    roles[edge] = (uint8_t)offer(parents, &edges[edge]);
  }
  return WS_OK;
}
