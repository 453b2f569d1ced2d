// V8 gives positions only to loads, stores, calls and checks. This spreads them over the rest of
// the machine code along its control flow, so that a loop's time stays within that loop.
#ifndef WS_HOST_NODE_SAMPLING_SPREAD_H
#define WS_HOST_NODE_SAMPLING_SPREAD_H

#include "disasm/listing.h"
#include "host/node/sampling/positions.h"

// Each of the results holds until the next, and the first is at 0. `start` is the place of the
// prologue. Release the results also after a failure.
WS_MUST_USE ws_status_t ws_v8_spread_positions(ws_isa_t isa, ws_bytes_t code,
                                               const ws_listing_t *listing,
                                               const ws_v8_positions_t *known, ws_v8_place_t start,
                                               ws_v8_positions_t *out_positions);

#endif
