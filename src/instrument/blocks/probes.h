// The code that counts an edge, and a body with that code in it.
#ifndef WS_INSTRUMENT_BLOCKS_PROBES_H
#define WS_INSTRUMENT_BLOCKS_PROBES_H

#include "instrument/editor/editor.h"
#include "instrument/storage.h"
#include "wasm/graph.h"

// What a counted edge leaves of its ws_edge_t. A module has millions.
typedef struct ws_edge_probe_t {
  uint32_t offset;
  uint32_t label;
  uint8_t kind;
  bool carries_values;
} ws_edge_probe_t;

static inline ws_edge_probe_t ws_probe_of(const ws_edge_t *edge) {
  return (ws_edge_probe_t){edge->offset, edge->label, edge->kind, edge->carries_values};
}

// Those of one function, in the order of their edges and counters.
typedef struct ws_probes_t {
  const ws_edge_probe_t *items;
  uint32_t count;
  uint32_t first_counter;
} ws_probes_t;

bool ws_probes_need_scratch(ws_probes_t probes);

// Copies a body, and puts code on its edges.
typedef struct ws_prober_t {
  // Writes the code that counts a passage, or takes one back. It leaves the operand stack alone.
  void (*emit)(const void *context, uint32_t counter, bool takes_back, ws_writer_t *code);
  const void *context;
  ws_writer_t *code;
  ws_probes_t probes;
  ws_reader_t reader;  // What lies before it has been written or replaced.
  uint32_t scratch;    // An i32 local, if the probes need one.
} ws_prober_t;

// The body's own, and `added_count` more of type i32.
void ws_prober_write_locals(ws_prober_t *prober, uint32_t added_count);
void ws_prober_copy_up_to(ws_prober_t *prober, size_t offset);
// Writes the code up to a probe, and the probe. Gives how many it wrote, as a table's go together.
uint32_t ws_prober_write(ws_prober_t *prober, uint32_t probe);

// As ws_block_plan_write_body.
WS_MUST_USE ws_status_t ws_write_probed_body(const ws_module_t *module, uint32_t defined,
                                             ws_probes_t probes, const ws_storage_t *storage,
                                             ws_writer_t *code);

#endif
