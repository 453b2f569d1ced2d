// The code that counts an edge, and a body with that code in it.
#ifndef WS_INSTRUMENT_BLOCKS_PROBES_H
#define WS_INSTRUMENT_BLOCKS_PROBES_H

#include "instrument/storage.h"
#include "wasm/graph.h"

// Engines for the web refuse a function with more, parameters included.
enum { WS_LOCAL_LIMIT = 50000 };

// What a counted edge leaves of its ws_edge_t. A module has millions.
typedef struct ws_probe_t {
  uint32_t offset;
  uint32_t label;
  uint8_t kind;
  bool carries_values;
} ws_probe_t;

// Those of one function, in the order of their edges and counters.
typedef struct ws_probes_t {
  const ws_probe_t *items;
  uint32_t count;
  uint32_t first_counter;
} ws_probes_t;

// As ws_block_plan_write_body.
WS_MUST_USE ws_status_t ws_write_probed_body(const ws_module_t *module, uint32_t defined,
                                             ws_probes_t probes, const ws_storage_t *storage,
                                             ws_writer_t *code);

#endif
