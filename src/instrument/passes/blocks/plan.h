// The fewest counters that determine every block and branch of a module, and the way back.
#ifndef WS_INSTRUMENT_PASSES_BLOCKS_PLAN_H
#define WS_INSTRUMENT_PASSES_BLOCKS_PLAN_H

#include "base/arena.h"
#include "instrument/counters/storage.h"
#include "profile/counts.h"
#include "wasm/module.h"

// A plan follows from the module and this version alone, and collected data holds only counters.
// So a released version's placement must never change: a better one gets the next number.
enum { WS_PLACEMENT_VERSION = 2 };

typedef struct ws_block_plan_t ws_block_plan_t;

// `module` must outlive the plan. Only the latest version can write bodies. An error names the
// function and the offset.
WS_MUST_USE ws_status_t ws_block_plan_create(const ws_module_t *module, uint32_t version,
                                             ws_block_plan_t **out_plan);
void ws_block_plan_destroy(ws_block_plan_t *plan);

// Frees what only ws_block_plan_solve needs, which must not be called afterwards.
void ws_block_plan_shrink(ws_block_plan_t *plan);

// Of the whole module, apart from each function's count of calls.
uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan);

// Of the function that has the most.
uint32_t ws_block_plan_most_counters(const ws_block_plan_t *plan);

// Appends a body, without its size: locals, the entry probe, and the instructions with their
// probes. `defined` counts from the first defined function.
WS_MUST_USE ws_status_t ws_block_plan_write_body(const ws_block_plan_t *plan, uint32_t defined,
                                                 const ws_storage_t *storage, ws_writer_t *code);

// Fills in the blocks and branches of `inout_counts`, in `arena`, from its calls and the module's
// counters, which may hold anything. No count is below zero.
WS_MUST_USE ws_status_t ws_block_plan_solve(ws_block_plan_t *plan, uint32_t defined,
                                            const uint64_t *counters, ws_arena_t *arena,
                                            ws_counts_t *inout_counts);

// After each function has been solved once: whether the counters show a trap or an interruption.
// Version 1 can miss one.
bool ws_block_plan_found_trap(const ws_block_plan_t *plan, const uint64_t *counters);

#endif
