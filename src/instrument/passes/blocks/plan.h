// The fewest counters that determine every block and branch of a module, and the way back.
//
// Control leaves a point as often as it enters, so most counts follow from others
// (placement/tree.h). That balance fails at a call that can reach an import, a `throw` or an
// `unreachable`, so each such call has a counter. One more counts arrivals in the module: more
// entries than exits mean a trap. Probes need no feature that the module lacks, and a function
// gains at most one local.
#ifndef WS_INSTRUMENT_PASSES_BLOCKS_PLAN_H
#define WS_INSTRUMENT_PASSES_BLOCKS_PLAN_H

#include "base/arena.h"
#include "instrument/placement/probes.h"
#include "instrument/placement/tree.h"
#include "profile/counts.h"

// The module's first block counter. All arrivals share it.
enum { WS_ARRIVAL_COUNTER = 0 };

typedef struct ws_block_plan_t ws_block_plan_t;

// What placement follows from, beside the module. It has choices or a guide, or neither.
typedef struct ws_block_rules_t {
  uint32_t version;
  ws_bytes_t choices;        // As in placement/choices.h.
  const ws_counts_t *guide;  // For each defined function.
  bool only_places;          // No counters will be read.
} ws_block_rules_t;

// `module` must outlive the plan. An error names the function and the offset.
WS_MUST_USE ws_status_t ws_block_plan_create(const ws_module_t *module, ws_block_rules_t rules,
                                             ws_block_plan_t **out_plan);
void ws_block_plan_destroy(ws_block_plan_t *plan);

// Those that it was given, or that its guide led to.
ws_bytes_t ws_block_plan_choices(const ws_block_plan_t *plan);

// Whether a function's first counter has no probe, and takes its entries that are no calls.
bool ws_block_plan_entry_is_calls(const ws_block_plan_t *plan, uint32_t defined);

// As in wasm/flow/flow.h.
bool ws_block_plan_is_open(const ws_block_plan_t *plan, uint32_t defined);

// Whether it is a marker (wasm/markers.h) whose callers have not left the module.
bool ws_block_plan_is_closed_marker(const ws_block_plan_t *plan, uint32_t defined);

// Frees what only those two and the reading of counters need, which must not follow.
void ws_block_plan_shrink(ws_block_plan_t *plan);

// Of the whole module, apart from each function's count of calls.
uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan);

// One function's probes. Those that are no arrivals take the counters from `*out_first_counter` on.
// `defined` counts from the first defined function.
ws_probes_t ws_block_plan_probes(const ws_block_plan_t *plan, uint32_t defined,
                                 uint32_t *out_first_counter);

// Of the function that has the most.
uint32_t ws_block_plan_most_counters(const ws_block_plan_t *plan);

// Entries into the module less exits, which each trap raises by one or more. It is 0 in
// version 1.
uint64_t ws_block_plan_net_entries(const ws_block_plan_t *plan, const uint64_t *calls,
                                   const uint64_t *counters);

// Before solving: the counters have seen at most so many traps and interruptions.
void ws_block_plan_allow_for_traps(ws_block_plan_t *plan, uint64_t count);

// Before solving: the program was interrupted, even if its counters show no sign of that.
void ws_block_plan_allow_for_interruption(ws_block_plan_t *plan);

// Fills in the blocks and branches of `inout_counts`, in `arena`, from its calls and the module's
// counters, which may hold anything. No count is below zero.
WS_MUST_USE ws_status_t ws_block_plan_solve(ws_block_plan_t *plan, uint32_t defined,
                                            const uint64_t *counters, ws_arena_t *arena,
                                            ws_counts_t *inout_counts);

// After each function has been solved once: whether the counters show a trap or an interruption.
// Version 1 can miss one.
bool ws_block_plan_found_trap(const ws_block_plan_t *plan, const uint64_t *calls,
                              const uint64_t *counters);

#endif
