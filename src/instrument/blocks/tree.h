// Chooses the edges of a graph that get counters. The others form a spanning tree, with the edges
// that are dearest to count, and the balance at each node gives their counts.
#ifndef WS_INSTRUMENT_BLOCKS_TREE_H
#define WS_INSTRUMENT_BLOCKS_TREE_H

#include "instrument/blocks/weights.h"

typedef enum ws_edge_role_t {
  WS_ROLE_DERIVED,  // In the tree.
  WS_ROLE_COUNTED,  // Counters are numbered in the order of their edges.
  WS_ROLE_KNOWN,    // The entry, which has the count of calls, and edges that are taken for zero.
} ws_edge_role_t;

// Zeroed, it is empty. Choosing again reuses its memory.
typedef struct ws_tree_t {
  WS_VECTOR(uint8_t) roles;  // A ws_edge_role_t for each edge.
  ws_weights_t weights;
  WS_VECTOR(uint32_t) parents;
  WS_VECTOR(uint64_t) candidates;
} ws_tree_t;

// Nodes without a balance give no equation, so together they are the root of the tree.
static inline uint32_t ws_tree_node(const ws_graph_t *graph, uint32_t node) {
  return graph->nodes.items[node].kind == WS_NODE_BALANCED ? node : WS_CALLER_NODE;
}

// `code` is the module's bytes. With `spares_tables`, an arm of a br_table is counted only if
// nothing else will do.
WS_MUST_USE ws_status_t ws_tree_choose(ws_tree_t *tree, const ws_graph_t *graph,
                                       const uint8_t *code, bool spares_tables);
void ws_tree_release(ws_tree_t *tree);

#endif
