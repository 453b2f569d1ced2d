// Go has no structured code. A function starts with a br_table on local 0, which leads to any of
// its blocks: a jump sets the local and goes back to the table, and so does resuming a goroutine.
// This recovers the flow that the source had. It only serves guesses, so a mistake is harmless.
#ifndef WS_INSTRUMENT_PLACEMENT_GO_H
#define WS_INSTRUMENT_PLACEMENT_GO_H

#include "wasm/flow/graph.h"

// Zeroed, it is empty. Recovering again reuses its memory.
typedef struct ws_go_flow_t {
  // Has the function's own nodes and edges, except that a jump leads straight to its block, loops
  // are those of the source, and an edge that hardly runs is of the kind WS_EDGE_NO_RETURN.
  ws_graph_t graph;
  WS_VECTOR(uint32_t) arms;  // For each edge: the table's arm that it goes on to, or WS_NONE.
  // Working memory.
  WS_VECTOR(uint32_t) arms_by_label;
  WS_VECTOR(uint32_t) arms_by_value;
  WS_VECTOR(uint32_t) last_jumps;  // For each node.
  WS_VECTOR(uint32_t) loop_ends;
} ws_go_flow_t;

// In both, `code` is the module's bytes, at least to the end of the body.
bool ws_is_go_function(const ws_graph_t *graph, ws_bytes_t code);
WS_MUST_USE ws_status_t ws_go_flow_recover(ws_go_flow_t *flow, const ws_graph_t *graph,
                                           ws_bytes_t code);
void ws_go_flow_release(ws_go_flow_t *flow);

#endif
