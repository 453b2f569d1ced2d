// The block counts of an earlier run, which say where counters cost least. They only choose among
// placements that are all exact, so wrong counts can do no harm.
#ifndef WS_INSTRUMENT_PLACEMENT_GUIDE_H
#define WS_INSTRUMENT_PLACEMENT_GUIDE_H

#include <stdatomic.h>

#include "recording/recording.h"
#include "wasm/flow/graph.h"

// Zeroed, it is empty.
typedef struct ws_guide_t {
  ws_recording_t recording;  // Read, but not resolved.
  atomic_bool is_used;       // It had the counts of a module that was looked for.
} ws_guide_t;

// The counts of each defined function of a build with the same code, or NULL. Accepts NULL.
const ws_counts_t *ws_guide_find(ws_guide_t *guide, const ws_module_t *module);

typedef WS_VECTOR(uint64_t) ws_edge_counts_t;

// How often each edge of a graph that maps its code ran. It is all zeros if `counts` do not fit.
WS_MUST_USE ws_status_t ws_count_edges(const ws_graph_t *graph, const ws_counts_t *counts,
                                       ws_edge_counts_t *inout_edges);

#endif
