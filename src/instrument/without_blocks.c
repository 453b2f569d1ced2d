// Lets the other kinds link while src/instrument/blocks/ has no code.
#include "instrument/blocks/plan.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))

WEAK ws_status_t ws_block_plan_create(const ws_module_t *module, ws_block_plan_t **out_plan) {
  return ws_error("this build cannot count blocks");
}
WEAK void ws_block_plan_destroy(ws_block_plan_t *plan) {}
WEAK uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan) {
  return 0;
}
WEAK ws_status_t ws_block_plan_write_body(const ws_block_plan_t *plan, uint32_t defined,
                                          const ws_storage_t *storage, ws_writer_t *code) {
  return ws_error("this build cannot count blocks");
}
WEAK ws_status_t ws_block_plan_solve(ws_block_plan_t *plan, uint32_t defined,
                                     const uint64_t *counters, ws_arena_t *arena,
                                     ws_counts_t *inout_counts, bool *out_inconsistent) {
  return ws_error("this build cannot count blocks");
}
