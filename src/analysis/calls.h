// Who calls whom, among the rows of a table. Release each result also after a failure.
#ifndef WS_ANALYSIS_CALLS_H
#define WS_ANALYSIS_CALLS_H

#include "analysis/table.h"

// A row as it is reached along one path. Calls that it makes to itself are folded into it.
typedef struct ws_branch_t {
  uint32_t row;
  uint32_t depth;
  uint64_t self;
  uint64_t inclusive;
  uint64_t calls;  // 0 unless the profile knows them.
  bool recursive;
} ws_branch_t;

// Depth first, with the greatest inclusive value first among siblings.
typedef WS_VECTOR(ws_branch_t) ws_call_tree_t;

// Leaves out branches under `threshold` percent of the total. Unless `root` is WS_NONE, it holds
// only that row and what it calls.
WS_MUST_USE ws_status_t ws_call_tree_make(const ws_profile_t *profile, const ws_table_t *table,
                                          uint32_t root, double threshold,
                                          ws_call_tree_t *out_tree);

typedef struct ws_call_edge_t {
  uint32_t row;
  uint64_t value;  // Of the stacks that hold this call, each counted once.
} ws_call_edge_t;

// By falling value.
typedef WS_VECTOR(ws_call_edge_t) ws_call_edges_t;

typedef struct ws_neighbours_t {
  ws_call_edges_t callers;
  ws_call_edges_t callees;
  bool lacks_recursion;  // It had recursive calls that the profile keeps no edge for.
} ws_neighbours_t;

WS_MUST_USE ws_status_t ws_neighbours_make(const ws_walk_t *walk, const ws_table_t *table,
                                           uint32_t row, ws_neighbours_t *out_neighbours);
void ws_neighbours_release(ws_neighbours_t *neighbours);

#endif
