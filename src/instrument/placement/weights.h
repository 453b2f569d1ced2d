// Guesses from the code alone what a counter on each edge would cost. Any guess gives exact
// counts; a better one gives a faster module. Every rule here is part of the placement version.
#ifndef WS_INSTRUMENT_PLACEMENT_WEIGHTS_H
#define WS_INSTRUMENT_PLACEMENT_WEIGHTS_H

#include "instrument/placement/go.h"

// Zeroed, it is empty. Weighing again reuses its memory.
typedef struct ws_weights_t {
  WS_VECTOR(uint16_t) costs;  // For each edge. Only their order has a meaning.
  WS_VECTOR(struct ws_guess_t) guesses;
  ws_go_flow_t go;
} ws_weights_t;

// `code` is the module's bytes.
WS_MUST_USE ws_status_t ws_weigh_edges(ws_weights_t *weights, const ws_graph_t *graph,
                                       const uint8_t *code);
void ws_weights_release(ws_weights_t *weights);

#endif
