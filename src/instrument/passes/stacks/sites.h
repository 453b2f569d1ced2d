// Where a function needs code to count its stacks.
#ifndef WS_INSTRUMENT_PASSES_STACKS_SITES_H
#define WS_INSTRUMENT_PASSES_STACKS_SITES_H

#include "instrument/placement/guided_tree.h"
#include "instrument/placement/probes.h"

typedef enum ws_site_kind_t {
  WS_SITE_CALL,
  WS_SITE_TAIL_CALL,  // The callee takes the caller's place, under the caller's parent.
  WS_SITE_RETURNED,   // After an open call that always returns.
  WS_SITE_ARRIVAL,    // After any other open call, and at a handler.
} ws_site_kind_t;

// Its code goes before the instruction at `offset`.
typedef struct ws_context_site_t {
  uint32_t offset;
  ws_site_kind_t kind;
} ws_context_site_t;

// Amounts wait in a local until a path ends: at a call that may not return, at an exit, or where a
// loop turns.
typedef enum ws_adding_t {
  WS_ADDS_TO_RECORD,
  WS_ADDS_TO_PENDING,
  WS_ADDS_WITH_PENDING
} ws_adding_t;

// What a probe does.
typedef struct ws_probe_effect_t {
  int64_t amount;  // Of instructions.
  ws_adding_t adding;
  bool leaves;   // Control stops running in the module.
  bool returns;  // From an open function.
  bool is_tail_call;
} ws_probe_effect_t;

// What to add on each edge of a function so that a call's sum is the instructions that it ran.
// The instructions of a spanning tree's edges are moved to the others, so the tree needs no code.
typedef struct ws_amounts_t {
  WS_VECTOR(int64_t) of_edge;
  WS_VECTOR(struct ws_level_t) levels;
  WS_VECTOR(uint32_t) leaves;
} ws_amounts_t;

// `of_edge` holds each edge's own instructions before, and its amount after. That is 0 in the tree
// and may be negative elsewhere. None is larger, either way, than the function has instructions.
WS_MUST_USE ws_status_t ws_amounts_shift(ws_amounts_t *amounts, const ws_graph_t *graph,
                                         const ws_tree_t *tree);

typedef struct ws_sites_t {
  // Of the function that was surveyed last, in the order of its code.
  WS_VECTOR(ws_context_site_t) items;
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(ws_probe_effect_t) effects;
  bool catches_at_end;  // A catch clause has the function's own label.
  bool has_pending;
  ws_module_flow_t flow;
  const ws_counts_t *guide;  // For each defined function, or NULL. Its owner sets it.
  // Working memory.
  ws_graph_t graph;
  ws_tree_t tree;
  ws_amounts_t amounts;
  ws_edge_counts_t guided_counts;
  WS_VECTOR(uint8_t) states;  // For each node.
} ws_sites_t;

// `module` must outlive the sites, which must stay where they are. Release them also after a
// failure. Errors name the function and the offset.
WS_MUST_USE ws_status_t ws_sites_start(const ws_module_t *module, ws_sites_t *out_sites);
WS_MUST_USE ws_status_t ws_sites_survey(ws_sites_t *sites, uint32_t defined);
void ws_sites_release(ws_sites_t *sites);

#endif
