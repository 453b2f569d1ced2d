#include "analysis/coverage.h"

#include "base/os/parallel.h"
#include "symbols/paths.h"
#include "wasm/executed.h"

// In bytes of code.
enum { BYTES_WORTH_A_THREAD = 512 << 10, BATCH_SIZE = 32 << 10 };

// What has been passed up a position's inline chain, so that each chain is followed at most twice.
typedef enum told_t { TOLD_NOTHING, TOLD_IT_EXISTS, TOLD_IT_RAN } told_t;

// What is known of a position within the function that is being read.
typedef struct visit_t {
  uint32_t function_plus_one;
  uint32_t copy;  // WS_NONE without a line.
  told_t told;
} visit_t;

typedef struct builder_t {
  const ws_profile_t *profile;
  ws_coverage_t *coverage;
  uint32_t function;
  visit_t *visits;  // By position.
  ws_key_set_t inlined_keys;
  ws_key_set_t line_keys;
} builder_t;

// One thread's state. Its coverage is of one batch of functions.
typedef struct part_t {
  builder_t builder;
  ws_coverage_t coverage;
} part_t;

uint64_t ws_bytes_that_ran(const ws_function_t *function) {
  uint64_t bytes = function->code.size;
  for (size_t i = 0; i < function->counts.block_count; i++) {
    const ws_block_count_t *block = &function->counts.blocks[i];
    if (!block->count) bytes -= block->end - block->offset;
  }
  return ws_has_run(function) ? bytes : 0;
}

uint64_t ws_arms_total(ws_arms_t arms) {
  uint64_t total = 0;
  for (size_t i = 0; i < arms.count; i++) total += arms.items[i].count;
  return total;
}

static ws_status_t raise_copy(builder_t *builder, const ws_position_t *position, uint64_t count) {
  ws_place_counts_t *copies = &builder->coverage->copies;
  visit_t *visit = &builder->visits[position->id];
  if (visit->function_plus_one != builder->function + 1) {
    *visit = (visit_t){builder->function + 1, WS_NONE, TOLD_NOTHING};
    if (!ws_has_line(position) || !ws_covers_file(builder->profile, position->file)) return WS_OK;
    visit->copy = (uint32_t)copies->count;
    return WS_PUSH(copies, (ws_place_count_t){position, count, builder->function});
  }
  if (visit->copy != WS_NONE && count > copies->items[visit->copy].count) {
    copies->items[visit->copy].count = count;
  }
  return WS_OK;
}

// Notes code of an inlined function, and raises the line that calls it.
static ws_status_t enter_inlined(builder_t *builder, const ws_position_t *position,
                                 uint64_t count) {
  ws_place_counts_t *inlined = &builder->coverage->inlined;
  const uintptr_t key[] = {builder->function, (uintptr_t)position->inlined_at,
                           (uintptr_t)position->function};
  uint32_t id;
  WS_TRY(ws_key_set_add(&builder->inlined_keys, key, sizeof key, &id));
  if (id == inlined->count) {
    WS_TRY(WS_PUSH(inlined, (ws_place_count_t){position, 0, builder->function}));
  }
  ws_place_count_t *copy = &inlined->items[id];
  if (position->file == copy->position->file && position->line < copy->position->line) {
    copy->position = position;
  }
  if (!copy->count) copy->count = count;
  return raise_copy(builder, position->inlined_at, copy->count);
}

static ws_status_t add_instruction(builder_t *builder, const ws_position_t *position,
                                   uint64_t count) {
  WS_TRY(raise_copy(builder, position, count));
  told_t news = count ? TOLD_IT_RAN : TOLD_IT_EXISTS;
  for (; ws_has_line(position) && position->inlined_at; position = position->inlined_at) {
    visit_t *visit = &builder->visits[position->id];
    if (visit->told >= news) break;
    visit->told = news;
    WS_TRY(enter_inlined(builder, position, count));
  }
  return WS_OK;
}

static bool goes_on(ws_opcode_t opcode) {
  return ws_opcodes[opcode].flow == WS_FLOW_CONTINUES || ws_opcodes[opcode].flow == WS_FLOW_CALLS;
}

// Whether the block at `first` is one in which Emscripten passes an exception on. It has the line
// of a closing brace, which no test could otherwise cover.
static bool unwinds(const ws_profile_t *profile, ws_execution_cursor_t cursor,
                    ws_execution_t first) {
  static const char *const names[] = {"__cxa_find_matching_catch_", "__resumeException", NULL};
  static const char *const handlers[] = {"__cxa_begin_catch", NULL};
  bool is_found = false;
  for (ws_execution_t execution = first; goes_on(execution.opcode);) {
    if (ws_calls_one_of(profile, cursor.function, execution.callee, handlers)) return false;
    is_found |= ws_calls_one_of(profile, cursor.function, execution.callee, names);
    if (!ws_next_execution(&cursor, &execution)) break;
  }
  return is_found;
}

static ws_status_t add_blocks(builder_t *builder, const ws_function_t *function) {
  ws_coverage_t *coverage = builder->coverage;
  const ws_position_t *first = ws_first_position(function);
  if (first) WS_TRY(raise_copy(builder, first, ws_count_of_entry(builder->profile, function)));
  ws_execution_cursor_t cursor = ws_execution_cursor_of(function);
  bool starts_block = false, is_unwinding = false;
  for (ws_execution_t execution; ws_next_execution(&cursor, &execution);) {
    if (starts_block)
      is_unwinding = !execution.count && unwinds(builder->profile, cursor, execution);
    starts_block = !goes_on(execution.opcode);
    if (!ws_counts_as_instruction(execution.opcode)) continue;
    bool is_off_line = execution.only_inherits_line || is_unwinding;
    if (execution.position && !is_off_line) {
      WS_TRY(add_instruction(builder, execution.position, execution.count));
    }
    const char *file = execution.position ? execution.position->file : NULL;
    if (!execution.arms.count || !ws_covers_file(builder->profile, file)) continue;
    WS_TRY(
        WS_PUSH(&coverage->forks, (ws_fork_t){execution.position, execution.arms, builder->function,
                                              execution.opcode, is_off_line}));
  }
  return ws_execution_cursor_status(&cursor);
}

static ws_status_t add_dropped_lines(builder_t *builder, const ws_function_t *function) {
  for (size_t i = 0; function->has_counts && i < function->lines.count; i++) {
    WS_TRY(raise_copy(builder, function->lines.rows[i].position, 0));
  }
  return WS_OK;
}

static ws_status_t add_up_lines(builder_t *builder) {
  ws_coverage_t *coverage = builder->coverage;
  for (size_t i = 0; i < coverage->copies.count; i++) {
    const ws_place_count_t *copy = &coverage->copies.items[i];
    const uintptr_t key[] = {(uintptr_t)copy->position->file, copy->position->line};
    uint32_t id;
    WS_TRY(ws_key_set_add(&builder->line_keys, key, sizeof key, &id));
    if (id == coverage->lines.count) {
      WS_TRY(WS_PUSH(&coverage->lines, *copy));
    } else {
      uint64_t *count = &coverage->lines.items[id].count;
      *count = ws_count_of_both(builder->profile, *count, copy->count);
    }
  }
  for (size_t i = 0; i < coverage->lines.count; i++) {
    ws_ratio_add(&coverage->lines_run, coverage->lines.items[i].count);
  }
  return WS_OK;
}

static size_t size_of_function(const void *profile, uint32_t id) {
  return ((const ws_profile_t *)profile)->functions.items[id].code.size + 1;
}

static ws_status_t read_batch(const void *context, void *scratch, ws_batch_t batch) {
  const ws_profile_t *profile = ((const builder_t *)context)->profile;
  part_t *part = scratch;
  builder_t *builder = &part->builder;
  builder->profile = profile;
  builder->coverage = &part->coverage;
  // Of a large one, only the pages that this thread visits take memory.
  if (!builder->visits) builder->visits = calloc(profile->positions.all.count + 1, sizeof(visit_t));
  if (!builder->visits) return ws_out_of_memory();
  part->coverage.copies.count = part->coverage.inlined.count = part->coverage.forks.count = 0;
  ws_key_set_release(&builder->inlined_keys);
  for (builder->function = batch.first; builder->function < batch.end; builder->function++) {
    const ws_function_t *function = &profile->functions.items[builder->function];
    WS_TRY(function->kind == WS_FUNCTION_DROPPED ? add_dropped_lines(builder, function)
                                                 : add_blocks(builder, function));
  }
  return WS_OK;
}

static ws_status_t keep_batch(void *context, void *scratch, ws_batch_t batch) {
  (void)batch;
  ws_coverage_t *all = ((builder_t *)context)->coverage;
  const ws_coverage_t *part = &((const part_t *)scratch)->coverage;
  for (size_t i = 0; i < part->copies.count; i++)
    WS_TRY(WS_PUSH(&all->copies, part->copies.items[i]));
  for (size_t i = 0; i < part->inlined.count; i++)
    WS_TRY(WS_PUSH(&all->inlined, part->inlined.items[i]));
  for (size_t i = 0; i < part->forks.count; i++) WS_TRY(WS_PUSH(&all->forks, part->forks.items[i]));
  return WS_OK;
}

static void release_part(void *scratch) {
  part_t *part = scratch;
  free(part->builder.visits);
  ws_key_set_release(&part->builder.inlined_keys);
  ws_coverage_release(&part->coverage);
}

static ws_status_t find_branches(void *context) {
  const builder_t *builder = context;
  return ws_find_branches(builder->profile, builder->coverage);
}

static ws_status_t add_all_blocks(builder_t *builder, const ws_profile_t *profile) {
  uint64_t size = 0;
  for (uint32_t id = 0; id < profile->functions.count; id++) size += size_of_function(profile, id);
  ws_items_t functions = {(uint32_t)profile->functions.count, size_of_function, profile, BATCH_SIZE,
                          ws_thread_count(size, BYTES_WORTH_A_THREAD)};
  WS_TRY(ws_run_in_batches(functions, (ws_batch_job_t){read_batch, keep_batch, release_part,
                                                       sizeof(part_t), builder, false}));
  ws_aside_t branches = {.work = find_branches, .context = builder};
  ws_aside_start(&branches, functions.thread_count > 1);
  ws_status_t status = add_up_lines(builder);
  return ws_status_first(ws_aside_finish(&branches), status);
}

static void count_functions(const ws_profile_t *profile, ws_coverage_t *coverage) {
  for (uint32_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    if (!function->has_counts || ws_is_copy(profile, id)) continue;
    coverage->dropped_functions += function->kind == WS_FUNCTION_DROPPED;
    coverage->lacks_dropped_lines |= function->lacks_lines && profile->executions.has_blocks;
    ws_ratio_add(&coverage->functions_run, ws_has_run(function));
  }
  coverage->has_order = ws_has_order(profile);
}

ws_status_t ws_coverage_make(const ws_profile_t *profile, ws_coverage_t *out_coverage) {
  *out_coverage = (ws_coverage_t){0};
  if (profile->executions.method) count_functions(profile, out_coverage);
  if (!profile->executions.has_blocks) return WS_OK;
  builder_t builder = {.profile = profile, .coverage = out_coverage};
  ws_status_t status = add_all_blocks(&builder, profile);
  ws_key_set_release(&builder.line_keys);
  return status;
}

// A library's DWARF says nothing of what the program's own build dropped.
static bool lists_dropped_functions(const ws_profile_t *profile) {
  for (size_t id = 0; id < profile->functions.count; id++) {
    const ws_position_t *first = ws_first_position(&profile->functions.items[id]);
    if (first && first->function && !ws_is_library_path(first->file)) return true;
  }
  return false;
}

void ws_notice_coverage_scope(const ws_profile_t *profile, const ws_coverage_t *coverage,
                              ws_notices_t notices) {
  if (coverage->lacks_dropped_lines) ws_notice(notices, "%s", WS_UNKNOWN_DROPPED_LINES);
  if (lists_dropped_functions(profile)) return;
  ws_notice(notices,
            "the coverage is of the linked code: its debug data lists no dropped functions");
}

void ws_coverage_release(ws_coverage_t *coverage) {
  WS_RELEASE(&coverage->copies);
  WS_RELEASE(&coverage->lines);
  WS_RELEASE(&coverage->inlined);
  WS_RELEASE(&coverage->forks);
  WS_RELEASE(&coverage->branches);
  ws_arena_release(&coverage->sums);
}
