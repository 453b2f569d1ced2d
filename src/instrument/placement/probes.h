// Copies a body, and puts a pass's code on chosen edges of its graph.
#ifndef WS_INSTRUMENT_PLACEMENT_PROBES_H
#define WS_INSTRUMENT_PLACEMENT_PROBES_H

#include "wasm/edit/editor.h"
#include "wasm/flow/graph.h"

// As much of a ws_edge_t as writing its probe needs. A module has millions.
typedef struct ws_edge_probe_t {
  uint32_t offset;
  uint32_t label : WS_LABEL_BITS;  // Only for an arm of a table.
  uint32_t kind : 4;
  bool carries_values : 1;
  bool is_arrival : 1;  // It stands at the start of the edge, and has no counter of its own.
} ws_edge_probe_t;

static inline ws_edge_probe_t ws_probe_of(const ws_edge_t *edge) {
  return (ws_edge_probe_t){edge->end, edge->label & WS_HIGHEST_LABEL, edge->kind & 0xfU,
                           edge->carries_values, false};
}

// Whether a probe here must count before the branch is decided, and take that back if it is not
// taken. So each interruption may leave its counter 1 too high. `bytes` are the module's.
static inline bool ws_counts_early(const ws_edge_t *edge, const uint8_t *bytes,
                                   bool has_spare_local) {
  return edge->kind == WS_EDGE_TAKEN && edge->carries_values &&
         (bytes[edge->offset] != WS_OP_BR_IF || !has_spare_local);
}

// What is left of such a count. One that leaves the module hides its interruption from `traps`.
static inline uint64_t ws_certain_count(const ws_graph_t *graph, const ws_edge_t *edge,
                                        uint64_t count, uint64_t traps, bool was_interrupted) {
  uint64_t doubtful = traps + (was_interrupted && graph->nodes.items[edge->to].is_boundary);
  return count > doubtful ? count - doubtful : 0;
}

// Whether control comes into the module on this edge, other than by a call.
static inline bool ws_is_arrival(const ws_graph_t *graph, const ws_edge_t *edge) {
  return (edge->from != WS_CALLER_NODE) & graph->nodes.items[edge->from].is_boundary;
}

static inline ws_edge_probe_t ws_arrival_probe_of(const ws_edge_t *edge) {
  return (ws_edge_probe_t){.offset = edge->offset, .kind = WS_EDGE_CODE, .is_arrival = true};
}

// Those of one function, in the order of their edges.
typedef struct ws_probes_t {
  const ws_edge_probe_t *items;
  uint32_t count;
} ws_probes_t;

bool ws_probes_need_scratch(ws_probes_t probes);
// Whether they may be safer with it, when a program is stopped at any instruction.
bool ws_probes_want_scratch(ws_probes_t probes);

typedef struct ws_prober_t {
  // Writes the code that counts a passage, or takes one back. It leaves the operand stack alone.
  void (*emit)(void *context, uint32_t probe, bool takes_back, ws_writer_t *code);
  void *context;
  const ws_editor_t *editor;
  ws_writer_t *code;
  ws_probes_t probes;
  ws_reader_t reader;        // What lies before it has been written or replaced.
  uint32_t scratch;          // An i32 local, if the probes need one.
  bool may_keep_conditions;  // In that local.
} ws_prober_t;

// The body's own and, if the probes need or want it, the scratch local, whose index it sets.
WS_MUST_USE ws_status_t ws_prober_write_locals(ws_prober_t *prober, const ws_module_t *module,
                                               uint32_t defined);
void ws_prober_copy_up_to(ws_prober_t *prober, size_t offset);
// Writes the code up to a probe, and the probe. Gives how many it wrote, as a table's go together.
uint32_t ws_prober_write(ws_prober_t *prober, uint32_t probe);

#endif
