// Which function can call which. An indirect call can reach any referenced function of its type.
#ifndef WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_CALL_GRAPH_H
#define WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_CALL_GRAPH_H

#include "wasm/flow/flow.h"

// The nodes are the functions, and then the signatures. A link is an edge's place plus 1, or 0.
typedef struct ws_call_node_t {
  uint32_t first_callee;
  uint32_t first_caller;
  bool grows_memory;
  bool makes_objects;  // Of WasmGC.
  bool is_exported;
} ws_call_node_t;

typedef struct ws_call_edge_t {
  uint32_t caller;
  uint32_t callee;
  uint32_t next_callee;  // Of the same caller.
  uint32_t next_caller;
} ws_call_edge_t;

typedef struct ws_call_graph_t {
  const ws_module_t *module;
  ws_module_flow_t flow;
  WS_VECTOR(ws_call_node_t) nodes;
  WS_VECTOR(ws_call_edge_t) edges;
} ws_call_graph_t;

// As ws_module_flow_find.
WS_MUST_USE ws_status_t ws_call_graph_build(const ws_module_t *module, ws_call_graph_t *out_graph);
void ws_call_graph_release(ws_call_graph_t *graph);

// The node that a call or a tail call goes to.
uint32_t ws_callee_node(const ws_call_graph_t *graph, const ws_instruction_t *call);

// Whether anything but a direct call can reach the function.
static inline bool ws_is_root(const ws_call_graph_t *graph, uint32_t function) {
  return graph->nodes.items[function].is_exported || function == graph->module->start_function ||
         graph->flow.boundary.is_referenced.items[function];
}

static inline bool ws_makes_object(ws_opcode_t opcode) {
  return opcode == WS_OP_STRUCT_NEW || opcode == WS_OP_STRUCT_NEW_DEFAULT ||
         (opcode >= WS_OP_ARRAY_NEW && opcode <= WS_OP_ARRAY_NEW_ELEM);
}

// One for each node.
typedef WS_VECTOR(bool) ws_node_set_t;

// Makes the set empty.
WS_MUST_USE ws_status_t ws_node_set_clear(const ws_call_graph_t *graph, ws_node_set_t *set);

typedef enum ws_spread_t {
  WS_TO_DIRECT_CALLEES,
  WS_TO_DIRECT_CALLERS,
  WS_TO_ALL_CALLERS,
} ws_spread_t;

// Adds what the set's members lead to. It does not go on from one of `stops`, which may be NULL.
WS_MUST_USE ws_status_t ws_node_set_spread(const ws_call_graph_t *graph, ws_spread_t way,
                                           const ws_node_set_t *stops, ws_node_set_t *set);

#endif
