// Where a function needs code to count its stacks.
#ifndef WS_INSTRUMENT_STACKS_SITES_H
#define WS_INSTRUMENT_STACKS_SITES_H

#include "instrument/blocks/probes.h"
#include "instrument/stacks/amounts.h"
#include "instrument/stacks/outward.h"

typedef enum ws_site_kind_t {
  WS_SITE_CALL,
  WS_SITE_OUTWARD_CALL,
  WS_SITE_TAIL_CALL,  // The callee takes the caller's place, under the caller's parent.
  WS_SITE_COMEBACK,   // After an outward call, or where an exception may have cut one short.
} ws_site_kind_t;

// Its code goes before the instruction at `offset`.
typedef struct ws_context_site_t {
  uint32_t offset;
  ws_site_kind_t kind;
} ws_context_site_t;

typedef struct ws_sites_t {
  // Of the function that was surveyed last, in the order of its code.
  WS_VECTOR(ws_context_site_t) items;
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(int64_t) probe_amounts;
  int32_t entry_cost;
  bool catches_at_end;  // A catch clause has the function's own label.
  // Of the module.
  ws_outline_t outline;
  ws_returns_t returns;
  ws_outward_t outward;
  // Working memory.
  ws_graph_t graph;
  ws_tree_t tree;
  ws_amounts_t amounts;
} ws_sites_t;

// `module` must outlive the sites, which must stay where they are. Release them also after a
// failure. Errors name the function and the offset.
WS_MUST_USE ws_status_t ws_sites_start(const ws_module_t *module, ws_sites_t *out_sites);
WS_MUST_USE ws_status_t ws_sites_survey(ws_sites_t *sites, uint32_t defined);
void ws_sites_release(ws_sites_t *sites);

#endif
