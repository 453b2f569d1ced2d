// The probes of a whole module, placed by several threads. Graphs would take many times the
// module's size, so only this is kept, and solving a function builds its graph again.
#ifndef WS_INSTRUMENT_PLACEMENT_PROBE_LIST_H
#define WS_INSTRUMENT_PLACEMENT_PROBE_LIST_H

#include "instrument/placement/probes.h"

// Where a body's probes and counters start.
typedef struct ws_probe_start_t {
  uint32_t probe;
  uint32_t counter;
} ws_probe_start_t;

// Zeroed, it is empty.
typedef struct ws_probe_list_t {
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(uint8_t) actions;  // For each probe, if the pass has any.
  uint32_t counter_count;
  WS_VECTOR(uint32_t) exits;           // The counters at which control leaves the module.
  WS_VECTOR(ws_probe_start_t) starts;  // For each body, and one past the last.
} ws_probe_list_t;

// How a pass places its probes.
typedef struct ws_placing_t {
  // Adds one body's to all but the `starts` of a list that holds some bodies before it. Threads
  // call it at the same time, each with a `scratch` that starts zeroed.
  ws_status_t (*place)(const void *context, void *scratch, uint32_t defined, ws_probe_list_t *list);
  void (*release)(void *scratch);
  size_t scratch_size;
  const void *context;
  uint32_t first_counter;  // The pass keeps those below for itself.
} ws_placing_t;

// Release the list also after a failure.
WS_MUST_USE ws_status_t ws_probe_list_make(const ws_module_t *module, const ws_placing_t *placing,
                                           ws_probe_list_t *out_list);
void ws_probe_list_release(ws_probe_list_t *list);

static inline ws_probes_t ws_probe_list_of(const ws_probe_list_t *list, uint32_t defined) {
  const ws_probe_start_t *start = &list->starts.items[defined];
  return (ws_probes_t){list->probes.items + start->probe, start[1].probe - start->probe};
}

// Of the function that has the most.
uint32_t ws_probe_list_most_counters(const ws_probe_list_t *list);

// The sum of the `exits` among the module's counters.
uint64_t ws_probe_list_count_exits(const ws_probe_list_t *list, const uint64_t *counters);

#endif
