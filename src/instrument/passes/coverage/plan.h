// The probes that show which blocks and branches of a module ran, and the way back.
//
// They cannot show that code was left unfinished. So one counter gains 1 where control comes into
// the module and loses 1 where it leaves, unless a probe counts that. A rest means a trap or an
// interruption.
#ifndef WS_INSTRUMENT_PASSES_COVERAGE_PLAN_H
#define WS_INSTRUMENT_PASSES_COVERAGE_PLAN_H

#include "base/arena.h"
#include "instrument/passes/coverage/evidence.h"
#include "instrument/placement/probes.h"
#include "profile/counts.h"

// The slot of that counter. Each probe has one of the others.
enum { WS_NET_ENTRIES_SLOT, WS_FIRST_PROBE_SLOT };

// What a probe does, as bits.
enum { WS_SETS_FLAG = 1, WS_COUNTS = 2, WS_ENTERS = 4, WS_LEAVES = 8 };

// One function's.
typedef struct ws_coverage_probes_t {
  ws_probes_t probes;
  const uint8_t *actions;  // For each probe.
  uint32_t first_slot;     // Those that set a flag or count take the slots from here on.
} ws_coverage_probes_t;

typedef struct ws_coverage_plan_t ws_coverage_plan_t;

// `module` must outlive the plan. An error names the function and the offset.
WS_MUST_USE ws_status_t ws_coverage_plan_create(const ws_module_t *module,
                                                ws_coverage_plan_t **out_plan);
void ws_coverage_plan_destroy(ws_coverage_plan_t *plan);

// Frees what only ws_coverage_plan_solve needs, which must not be called afterwards.
void ws_coverage_plan_shrink(ws_coverage_plan_t *plan);

uint32_t ws_coverage_plan_slot_count(const ws_coverage_plan_t *plan);
// Of the function that has the most.
uint32_t ws_coverage_plan_most_slots(const ws_coverage_plan_t *plan);

// `defined` counts from the first defined function.
ws_coverage_probes_t ws_coverage_plan_probes(const ws_coverage_plan_t *plan, uint32_t defined);

// Before solving. Gives whether the slots show a trap or an interruption.
bool ws_coverage_plan_find_traps(ws_coverage_plan_t *plan, const uint64_t *slots,
                                 bool was_interrupted);

// Gives 1 or 0 for the function's first call, and for each of its blocks and branches, in `arena`.
// The module's slots may hold anything.
WS_MUST_USE ws_status_t ws_coverage_plan_solve(ws_coverage_plan_t *plan, uint32_t defined,
                                               const uint64_t *slots, ws_arena_t *arena,
                                               ws_counts_t *out_counts);

#endif
