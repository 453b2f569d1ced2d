// What to add on each edge of a function so that a call's sum is the instructions that it ran.
// The instructions of a spanning tree's edges are moved to the others, so the tree needs no code.
#ifndef WS_INSTRUMENT_PASSES_STACKS_AMOUNTS_H
#define WS_INSTRUMENT_PASSES_STACKS_AMOUNTS_H

#include "instrument/placement/tree.h"

// Zeroed, it is empty. Using it again reuses its memory.
typedef struct ws_amounts_t {
  WS_VECTOR(int64_t) of_edge;
  WS_VECTOR(struct ws_level_t) levels;
  WS_VECTOR(uint32_t) leaves;
} ws_amounts_t;

// `of_edge` holds each edge's own instructions before, and its amount after. That is 0 in the tree
// and may be negative elsewhere. None is larger, either way, than the function has instructions.
WS_MUST_USE ws_status_t ws_amounts_shift(ws_amounts_t *amounts, const ws_graph_t *graph,
                                         const ws_tree_t *tree);
void ws_amounts_release(ws_amounts_t *amounts);

#endif
