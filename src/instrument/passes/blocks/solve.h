// From a function's counters to the count of each of its blocks and branches.
#ifndef WS_INSTRUMENT_PASSES_BLOCKS_SOLVE_H
#define WS_INSTRUMENT_PASSES_BLOCKS_SOLVE_H

#include "base/arena.h"
#include "instrument/placement/tree.h"
#include "profile/counts.h"

// Zeroed, it is empty. Solving again reuses its memory.
typedef struct ws_solution_t {
  WS_VECTOR(uint64_t) counts;  // For each edge.
  uint64_t trap_count;         // At most so many traps and interruptions. Its owner sets it.
  // No finished run gives the counters of the functions that were solved so far.
  bool is_inconsistent;
  WS_VECTOR(struct ws_balance_t) balances;
} ws_solution_t;

// `counters[first_counter]` is the function's first.
WS_MUST_USE ws_status_t ws_solve_edges(ws_solution_t *solution, const ws_graph_t *graph,
                                       const ws_tree_t *tree, uint64_t calls,
                                       const uint64_t *counters, uint32_t first_counter);

// Fills in blocks and branches. The graph must map its code, which `body` reads.
WS_MUST_USE ws_status_t ws_solution_counts(const ws_solution_t *solution, const ws_graph_t *graph,
                                           ws_reader_t body, ws_arena_t *arena,
                                           ws_counts_t *inout_counts);

#endif
