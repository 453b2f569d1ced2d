// Chooses the edges of a graph that get counters. The others form a tree, and the balance at each
// node gives their counts.
//
// Each node with a balance has one edge of the tree that leads to it, which is what leaves the node
// less what else enters it. A counter stands at its edge's end. So all that is counted or derived
// has run to its end, and a trap can only make counts too low. guided_tree.c has one exception.
#ifndef WS_INSTRUMENT_PLACEMENT_TREE_H
#define WS_INSTRUMENT_PLACEMENT_TREE_H

#include "instrument/placement/go.h"

// Placement follows from the module, this version and a guide's choices, if any (choices.h).
// So a released version's placement must never change: a better one gets the next number.
enum { WS_PLACEMENT_VERSION = 2 };

// Zeroed, it is empty. Weighing again reuses its memory.
typedef struct ws_weights_t {
  WS_VECTOR(uint16_t) costs;  // For each edge. Only their order has a meaning.
  WS_VECTOR(struct ws_guess_t) guesses;
  ws_go_flow_t go;
} ws_weights_t;

// Guesses from the module's bytes, `code`, what a counter on each edge would cost. Any guess gives
// exact counts; a better one gives a faster module. Every rule is part of the placement version.
WS_MUST_USE ws_status_t ws_weigh_edges(ws_weights_t *weights, const ws_graph_t *graph,
                                       const uint8_t *code);

// Replaces the guesses for the edges that ran in a guide, which then cost more than all others.
void ws_weigh_counted_edges(ws_weights_t *weights, const ws_graph_t *graph, const uint64_t *counts);

typedef enum ws_edge_role_t {
  WS_ROLE_DERIVED,  // In the tree.
  WS_ROLE_COUNTED,  // Counters are numbered in the order of their edges.
  WS_ROLE_KNOWN,  // In version 1: the entry, which has the count of calls, or an edge taken for 0.
} ws_edge_role_t;

// Zeroed, it is empty. Choosing again reuses its memory.
typedef struct ws_tree_t {
  WS_VECTOR(uint8_t) roles;  // A ws_edge_role_t for each edge.
  bool entry_is_calls;  // Only with a guide: the entry's counter lacks the entries that are calls.
  ws_weights_t weights;
  WS_VECTOR(uint32_t) parents;
  WS_VECTOR(uint64_t) candidates;   // An edge in the low half, and its rank above that.
  WS_VECTOR(uint32_t) first_edges;  // These two list the edges to the top of each loop.
  WS_VECTOR(uint32_t) next_edges;
} ws_tree_t;

// Nodes without a balance give no equation, so together they are the root of the tree.
static inline uint32_t ws_tree_node(const ws_graph_t *graph, uint32_t node) {
  return graph->nodes.items[node].kind == WS_NODE_BALANCED ? node : WS_CALLER_NODE;
}

// Joins the sets of an edge's ends, unless they are one. The root stays that of its own set.
static inline bool ws_tree_join(uint32_t *parents, const ws_edge_t *edge) {
  uint32_t a = ws_root_of(parents, edge->from), b = ws_root_of(parents, edge->to);
  parents[a > b ? a : b] = a > b ? b : a;
  return a != b;
}

// `code` is the module's bytes. With `spares_tables`, an arm of a br_table is counted only if
// nothing else will do.
WS_MUST_USE ws_status_t ws_tree_choose(ws_tree_t *tree, const ws_graph_t *graph,
                                       const uint8_t *code, bool spares_tables);
// The same, with the weights that the tree has.
WS_MUST_USE ws_status_t ws_tree_choose_as_weighed(ws_tree_t *tree, const ws_graph_t *graph,
                                                  bool spares_tables);
WS_MUST_USE ws_status_t ws_tree_choose_version_1(ws_tree_t *tree, const ws_graph_t *graph,
                                                 const uint8_t *code, bool spares_tables);
void ws_tree_release(ws_tree_t *tree);

#endif
