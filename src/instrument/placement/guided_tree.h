// Trees that cost least if a module runs as it did for its guide.
#ifndef WS_INSTRUMENT_PLACEMENT_GUIDED_TREE_H
#define WS_INSTRUMENT_PLACEMENT_GUIDED_TREE_H

#include "base/writer.h"
#include "instrument/placement/guide.h"
#include "instrument/placement/tree.h"

// Makes a tree of the usual kind, which was chosen without `spares_tables`, the best for `counts`.
// The graph must map its code.
WS_MUST_USE ws_status_t ws_tree_follow(ws_tree_t *tree, const ws_graph_t *graph,
                                       const ws_counts_t *counts, ws_edge_counts_t *inout_edges);

// Appends the choices, as in choices.h, for a module whose functions had these counts.
WS_MUST_USE ws_status_t ws_choose_by_guide(const ws_module_flow_t *flow,
                                           const ws_counts_t *functions, ws_writer_t *choices);

#endif
