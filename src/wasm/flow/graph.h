// The control-flow graph of one function. Code lies on the edges; nodes are the points where
// control divides or joins. Dead code has no edges.
//
// An exception is not followed from where it is thrown to where it is caught. It leaves the graph
// at a throw or a call, and enters it again at a handler.
#ifndef WS_WASM_FLOW_GRAPH_H
#define WS_WASM_FLOW_GRAPH_H

#include "wasm/flow/flow.h"

// Control enters a node of the first kind exactly as often as it leaves.
typedef enum ws_node_kind_t {
  WS_NODE_BALANCED,
  WS_NODE_CALL,     // It may not return.
  WS_NODE_HANDLER,  // Exceptions arrive here.
  WS_NODE_OUTSIDE,
} ws_node_kind_t;

// Two nodes of the last kind, and the edge with which the function starts.
enum { WS_CALLER_NODE, WS_FAILURE_NODE };
enum { WS_ENTRY_EDGE };

// Deeper nesting is refused. It would take a body 25 times as large as engines accept.
enum { WS_LABEL_BITS = 26, WS_HIGHEST_LABEL = (1 << WS_LABEL_BITS) - 1 };

typedef struct ws_graph_node_t {
  uint8_t kind;  // A ws_node_kind_t.
  // Whether control that arrives here stops running in the module, and control that leaves from
  // here starts to: at open calls, handlers and failures, and at the caller of an open function.
  bool is_boundary;
  uint16_t loop_depth;  // Of the top of a loop, from 1; otherwise 0. It saturates.
} ws_graph_node_t;

typedef enum ws_edge_kind_t {
  WS_EDGE_CODE,          // It runs the code from `offset`, and nothing else leads there.
  WS_EDGE_TAKEN,         // Of the conditional branch at `offset`, to `label`.
  WS_EDGE_TABLE_ARM,     // Of the br_table at `offset`, to `label`.
  WS_EDGE_FALSE,         // Of an `if`. The only edge that follows is its else-branch.
  WS_EDGE_MISSING_ELSE,  // The else-branch that the `end` at `offset` implies.
  WS_EDGE_NO_RETURN,     // An `unreachable` straight after a call that may not return.
} ws_edge_kind_t;

typedef struct ws_edge_t {
  uint32_t from;
  uint32_t to;
  uint32_t offset;
  uint32_t end;  // Of the instruction that ends an edge of code; for the others, `offset`.
  union {
    uint32_t label;
    uint32_t jump_offset;  // Of the `br` that ends an edge of code, or 0.
  };
  uint8_t kind;         // A ws_edge_kind_t.
  bool carries_values;  // The branch has operands beside an i32 that decides it.
} ws_edge_t;

// The instructions from `offset` up to the next stretch. `edge` is WS_NONE in dead code.
typedef struct ws_stretch_t {
  uint32_t offset;
  uint32_t edge;
} ws_stretch_t;

// A way out of the instruction at `offset`, numbered as in ws_branch_count_t.
typedef struct ws_arm_t {
  uint32_t offset;
  uint32_t arm;
  uint32_t edge;
} ws_arm_t;

// Zeroed, it is empty. Building again reuses its memory.
typedef struct ws_graph_t {
  WS_VECTOR(ws_graph_node_t) nodes;
  // In the order of the code, and a br_table's by label. So those that leave a node are neighbours,
  // and come after all that enter it, except for the back edges of a loop.
  WS_VECTOR(ws_edge_t) edges;
  uint32_t body_end;
  // Only if `maps_code` is set. Where they lie follows from the body alone: any call ends a
  // stretch.
  bool maps_code;
  WS_VECTOR(ws_stretch_t) stretches;
  WS_VECTOR(ws_arm_t) arms;
  // Working memory.
  WS_VECTOR(struct ws_scope_t) scopes;
  WS_VECTOR(uint32_t) labels;
} ws_graph_t;

// `defined` counts from the first defined function. An error names the function and the offset.
WS_MUST_USE ws_status_t ws_graph_build(ws_graph_t *graph, const ws_module_flow_t *flow,
                                       uint32_t defined);
void ws_graph_release(ws_graph_t *graph);

#endif
