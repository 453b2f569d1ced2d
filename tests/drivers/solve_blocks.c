// solve_blocks MODULE DATA|VERSION
// Prints a line of JSON for each defined function, with the blocks and branches that follow from
// a counters file of blocks or coverage, and then one that says whether it shows a trap. For a
// placement's version in place of data, it solves for a fixed pattern of counters.
#include <inttypes.h>
#include <stdio.h>

#include "base/os/file.h"
#include "instrument/counters/data.h"
#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/coverage/plan.h"

enum { PAYLOAD_OFFSET = 52 };

static void check(ws_status_t status) {
  if (!status) return;
  (void)fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  exit(1);
}

static void read_counters(const char *path, ws_writer_t *data, ws_counters_t *counters) {
  check(ws_file_read(path, UINT32_MAX, data));
  ws_reader_t reader = ws_reader_of(ws_writer_bytes(data), 0, path);
  ws_read_bytes(&reader, PAYLOAD_OFFSET);
  check(ws_counters_read(&reader, counters));
}

static void invent_counters(size_t function_count, size_t count, ws_counters_t *counters) {
  check(WS_RESIZE(&counters->calls, function_count));
  check(WS_RESIZE(&counters->blocks, count));
  for (size_t i = 0; i < function_count; i++) counters->calls.items[i] = 1000;
  for (size_t i = 0; i < count; i++) counters->blocks.items[i] = 1 + i % 97;
}

static void print_counts(const ws_counts_t *counts) {
  printf("{\"calls\":%" PRIu64 ",\"blocks\":[", counts->calls);
  for (size_t i = 0; i < counts->block_count; i++) {
    ws_block_count_t block = counts->blocks[i];
    printf("%s[%u,%u,%" PRIu64 "]", i ? "," : "", block.offset, block.end, block.count);
  }
  printf("],\"branches\":[");
  for (size_t i = 0; i < counts->branch_count; i++) {
    ws_branch_count_t branch = counts->branches[i];
    printf("%s[%u,%u,%" PRIu64 "]", i ? "," : "", branch.offset, branch.arm, branch.count);
  }
  printf("]}\n");
}

static void print_coverage(const ws_module_t *module, const ws_counters_t *counters) {
  ws_coverage_plan_t *plan;
  check(ws_coverage_plan_create(module, &plan));
  if (counters->blocks.count != ws_coverage_plan_slot_count(plan)) {
    check(ws_error("the data does not fit the plan"));
  }
  bool has_trapped = ws_coverage_plan_find_traps(plan, counters->blocks.items, false);
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    ws_arena_t arena = {0};
    ws_counts_t counts;
    check(ws_coverage_plan_solve(plan, i, counters->blocks.items, &arena, &counts));
    counts.calls = counts.first_call;
    print_counts(&counts);
    ws_arena_release(&arena);
  }
  puts(has_trapped ? "true" : "false");
  ws_coverage_plan_destroy(plan);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  static ws_writer_t file, data;
  static ws_module_t module;
  static ws_block_plan_t *plan;
  static ws_counters_t counters;
  check(ws_file_read(argv[1], WS_MODULE_SIZE_LIMIT, &file));
  check(ws_module_read(ws_writer_bytes(&file), &module));
  uint32_t version = (uint32_t)strtoul(argv[2], NULL, 10);
  if (!version) read_counters(argv[2], &data, &counters);
  if (counters.kind == WS_COUNT_COVERAGE) {
    print_coverage(&module, &counters);
    return 0;
  }
  ws_block_rules_t rules = {version ? version : counters.placement_version,
                            .choices = counters.choices};
  check(ws_block_plan_create(&module, rules, &plan));
  size_t count = ws_block_plan_counter_count(plan);
  if (version) invent_counters(module.bodies.count, count, &counters);
  if (counters.blocks.count != count || counters.calls.count != module.bodies.count) {
    check(ws_error("the data does not fit the plan"));
  }
  if (!version) {
    ws_block_plan_allow_for_traps(
        plan, ws_block_plan_net_entries(plan, counters.calls.items, counters.blocks.items));
  }
  for (uint32_t i = 0; i < module.bodies.count; i++) {
    ws_arena_t arena = {0};
    ws_counts_t counts = {.calls = counters.calls.items[i]};
    check(ws_block_plan_solve(plan, i, counters.blocks.items, &arena, &counts));
    print_counts(&counts);
    ws_arena_release(&arena);
  }
  puts(ws_block_plan_found_trap(plan, counters.calls.items, counters.blocks.items) ? "true"
                                                                                   : "false");
  ws_counters_release(&counters);
  ws_block_plan_destroy(plan);
  ws_module_release(&module);
  ws_writer_release(&data);
  ws_writer_release(&file);
  return 0;
}
