// solve_batch IN OUT    turns the counters files of many instances into counts.
// An item is an original module and its data. Its answer is an error, then as text: the ranks of
// the first calls, the calls, the blocks and branches, a mark if the counters are inconsistent, and
// whether each block and branch ran.
#include <inttypes.h>

#include "instrument/counters/data.h"
#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/coverage/plan.h"
#include "support/batch.h"

enum { ORDER, CALLS, BLOCKS, INCONSISTENT, COVERED, TEXT_COUNT };

static ws_status_t read_counters(ws_bytes_t data, ws_counters_t *out_counters) {
  ws_reader_t payload = ws_counters_payload(data);
  return ws_counters_read(&payload, out_counters);
}

static void write_blocks(const ws_counts_t *counts, ws_writer_t *text) {
  for (size_t i = 0; i < counts->block_count; i++) {
    ws_write_format(text, "%" PRIu64 " ", counts->blocks[i].count);
  }
  for (size_t i = 0; i < counts->branch_count; i++) {
    ws_write_format(text, "%" PRIu64 " ", counts->branches[i].count);
  }
}

static void write_covered(const ws_counts_t *counts, ws_writer_t *text) {
  for (size_t i = 0; i < counts->block_count; i++) {
    ws_write_byte(text, counts->blocks[i].count ? '1' : '0');
  }
  for (size_t i = 0; i < counts->branch_count; i++) {
    ws_write_byte(text, counts->branches[i].count ? '1' : '0');
  }
}

static ws_status_t solve_coverage(const ws_module_t *module, const ws_counters_t *counters,
                                  ws_writer_t *texts) {
  ws_coverage_plan_t *plan;
  WS_TRY(ws_coverage_plan_create(module, &plan));
  bool fits = counters->blocks.count == ws_coverage_plan_slot_count(plan);
  ws_status_t status = fits ? WS_OK : ws_error("the counters do not fit the plan");
  if (!status && ws_coverage_plan_find_traps(plan, counters->blocks.items, false)) {
    ws_write_byte(&texts[INCONSISTENT], '!');
  }
  ws_arena_t arena = {0};
  for (uint32_t i = 0; !status && i < module->bodies.count; i++) {
    ws_counts_t counts;
    status = ws_coverage_plan_solve(plan, i, counters->blocks.items, &arena, &counts);
    if (!status) write_covered(&counts, &texts[COVERED]);
  }
  ws_arena_release(&arena);
  ws_coverage_plan_destroy(plan);
  return status;
}

static ws_status_t solve(const ws_module_t *module, const ws_counters_t *counters,
                         ws_writer_t *texts) {
  ws_block_plan_t *plan;
  WS_TRY(ws_block_plan_create(module, (ws_block_rules_t){.version = counters->placement_version},
                              &plan));
  bool fits = counters->calls.count == module->bodies.count &&
              counters->blocks.count == ws_block_plan_counter_count(plan);
  ws_status_t status = fits ? WS_OK : ws_error("the counters do not fit the plan");
  ws_arena_t arena = {0};
  for (uint32_t i = 0; !status && i < module->bodies.count; i++) {
    ws_counts_t counts = {.calls = counters->calls.items[i]};
    status = ws_block_plan_solve(plan, i, counters->blocks.items, &arena, &counts);
    if (!status) write_blocks(&counts, &texts[BLOCKS]);
    if (!status) write_covered(&counts, &texts[COVERED]);
  }
  if (!status && ws_block_plan_found_trap(plan, counters->calls.items, counters->blocks.items))
    ws_write_byte(&texts[INCONSISTENT], '!');
  ws_arena_release(&arena);
  ws_block_plan_destroy(plan);
  return status;
}

static ws_status_t add_up_contexts(ws_counters_t *counters) {
  if (counters->kind != WS_COUNT_STACKS) return WS_OK;
  WS_TRY(WS_RESIZE(&counters->calls, counters->first_calls.count));
  for (size_t i = 0; i < counters->contexts.count; i++) {
    const ws_context_t *context = &counters->contexts.items[i];
    counters->calls.items[context->function] += context->calls;
  }
  return WS_OK;
}

static ws_status_t describe(ws_bytes_t original, const ws_counters_t *counters,
                            ws_writer_t *texts) {
  for (size_t i = 0; i < counters->first_calls.count; i++) {
    ws_write_format(&texts[ORDER], "%" PRIu32 " ", counters->first_calls.items[i]);
  }
  for (size_t i = 0; i < counters->calls.count; i++) {
    ws_write_format(&texts[CALLS], "%" PRIu64 " ", counters->calls.items[i]);
  }
  if (counters->is_inconsistent) ws_write_byte(&texts[INCONSISTENT], '!');
  if (!ws_has_blocks(counters->kind)) return WS_OK;
  ws_module_t module;
  WS_TRY(ws_module_read(original, &module));
  ws_status_t status =
      (counters->kind == WS_COUNT_BLOCKS ? solve : solve_coverage)(&module, counters, texts);
  ws_module_release(&module);
  return status;
}

static ws_status_t step(void *context, ws_reader_t *input, ws_writer_t *output) {
  (void)context;
  ws_bytes_t original = ws_read_sized(input);
  ws_counters_t counters = {0};
  ws_writer_t texts[TEXT_COUNT] = {0};
  ws_status_t status = read_counters(ws_read_sized(input), &counters);
  if (!status) status = add_up_contexts(&counters);
  if (!status) status = describe(original, &counters, texts);
  ws_counters_release(&counters);
  batch_write_status(output, status);
  for (size_t i = 0; i < TEXT_COUNT; i++) {
    ws_write_sized(output, ws_writer_bytes(&texts[i]));
    ws_writer_release(&texts[i]);
  }
  return WS_OK;
}

int main(int argc, char **argv) {
  return argc == 3 ? batch_run(argv[1], argv[2], step, NULL) : 2;
}
