// How each edge of a graph is known to have run.
//
// A probe stands at the end of its edge. An edge that is the only way to a node ran if an edge from
// that node did. An edge that is the only way from a node, and whose code cannot trap, ran if an
// edge to that node did. For both, a flag is enough, which one store sets.
//
// Where edges join, flags alone would put a store on each, the usual one too, and a store costs
// nearly what an increment does. So that edge follows from the balance, as in placement/tree.h, and
// the edges around it get counters. Nothing is ever derived from code that may not have finished,
// so a trap can only hide edges that ran.
#ifndef WS_INSTRUMENT_PASSES_COVERAGE_EVIDENCE_H
#define WS_INSTRUMENT_PASSES_COVERAGE_EVIDENCE_H

#include "instrument/placement/tree.h"

// Where probes stand follows from the module and this version alone, and a counters file holds
// nothing more. So a released version's rules must never change, nor the tree that they start from.
enum { WS_COVERAGE_VERSION = 1 };

typedef enum ws_source_t {
  WS_FROM_PROBE,  // Probes are numbered in the order of their edges.
  WS_FROM_TARGET,
  WS_FROM_ORIGIN,
  WS_FROM_NOTHING,  // It has only markers, and nothing follows from it.
} ws_source_t;

typedef struct ws_edge_evidence_t {
  uint8_t source;  // A ws_source_t.
  bool needs_count;
  bool can_follow_origin;
  bool counts_early;  // If it has a probe; see placement/probes.h.
} ws_edge_evidence_t;

// Zeroed, it is empty. Choosing again reuses its memory.
typedef struct ws_evidence_t {
  WS_VECTOR(ws_edge_evidence_t) edges;
  // Working memory.
  ws_tree_t tree;
  WS_VECTOR(struct ws_junction_t) junctions;
  WS_VECTOR(uint32_t) next_ways_in;  // For each edge: another to the same node, or WS_NONE.
  WS_VECTOR(uint32_t) pending;       // Nodes.
} ws_evidence_t;

// With `spares_tables`, an arm of a br_table gets a probe only if nothing else will do.
WS_MUST_USE ws_status_t ws_evidence_choose(ws_evidence_t *evidence, const ws_graph_t *graph,
                                           const ws_module_t *module, bool spares_tables);

// Once after each choice: gives 1 or 0 for each edge. `probes` may hold anything. They have seen at
// most `traps` traps and interruptions, and one more if `was_interrupted`.
void ws_evidence_weigh(ws_evidence_t *evidence, const ws_graph_t *graph, const uint64_t *probes,
                       uint64_t traps, bool was_interrupted, uint64_t *out_ran);

void ws_evidence_release(ws_evidence_t *evidence);

#endif
