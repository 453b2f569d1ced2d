#include "recording/module_counts.h"

const char *const ws_count_kind_names[] = {"none",   "order", "calls",    "blocks",
                                           "stacks", "heap",  "coverage", NULL};

void ws_module_counts_release(ws_module_counts_t *counts) {
  WS_RELEASE(&counts->functions);
  ws_context_sum_release(&counts->contexts);
  ws_heap_sum_release(&counts->heap);
  WS_RELEASE(&counts->laps.items);
  WS_RELEASE(&counts->laps.gains);
}

static ws_status_t start_blocks(ws_counts_t *sum, const ws_counts_t *counts, ws_arena_t *arena) {
  sum->block_count = counts->block_count;
  sum->branch_count = counts->branch_count;
  sum->blocks = ws_arena_copy(arena, counts->blocks, sum->block_count * sizeof *sum->blocks);
  sum->branches = ws_arena_copy(arena, counts->branches, sum->branch_count * sizeof *sum->branches);
  if (!sum->blocks || !sum->branches) return ws_out_of_memory();
  for (size_t i = 0; i < sum->block_count; i++) sum->blocks[i].count = 0;
  for (size_t i = 0; i < sum->branch_count; i++) sum->branches[i].count = 0;
  return WS_OK;
}

ws_status_t ws_counts_add(ws_counts_t *sum, const ws_counts_t *counts, ws_arena_t *arena) {
  uint32_t rank = counts->first_call;
  if (rank && (sum->first_call == 0 || rank < sum->first_call)) sum->first_call = rank;
  uint64_t bits = ws_add_values(&sum->calls, &counts->calls, 1);
  if (counts->block_count && !sum->blocks) WS_TRY(start_blocks(sum, counts, arena));
  bool fits = sum->block_count == counts->block_count && sum->branch_count == counts->branch_count;
  for (size_t i = 0; fits && i < sum->block_count; i++) {
    const ws_block_count_t *block = &counts->blocks[i];
    fits = sum->blocks[i].offset == block->offset && sum->blocks[i].end == block->end;
    bits |= ws_add_values(&sum->blocks[i].count, &block->count, 1);
  }
  for (size_t i = 0; fits && i < sum->branch_count; i++) {
    const ws_branch_count_t *branch = &counts->branches[i];
    fits = sum->branches[i].offset == branch->offset && sum->branches[i].arm == branch->arm;
    bits |= ws_add_values(&sum->branches[i].count, &branch->count, 1);
  }
  if (!fits) return ws_error("it contradicts earlier counts of the same function");
  return bits > INT64_MAX ? ws_error("a total is larger than 2^63 - 1") : WS_OK;
}

void ws_counts_flatten(ws_counts_t *counts) {
  counts->first_call = counts->first_call != 0;
  for (size_t i = 0; i < counts->block_count; i++) {
    counts->blocks[i].count = counts->blocks[i].count != 0;
  }
  for (size_t i = 0; i < counts->branch_count; i++) {
    counts->branches[i].count = counts->branches[i].count != 0;
  }
}

void ws_context_check(ws_reader_t *reader, size_t offset, const ws_context_list_t *list,
                      ws_context_t context, uint32_t function_count) {
  if (context.parent >= WS_FIRST_CONTEXT + list->count) {
    ws_reader_fail_at(reader, offset, "a context comes before its parent");
  } else if (context.site && context.parent < WS_FIRST_CONTEXT) {
    ws_reader_fail_at(reader, offset, "a context has a call site but no caller");
  } else if (context.function >= function_count) {
    ws_reader_fail_at(reader, offset, "a context of a function that the module does not define");
  }
}

// `context` has its parent's number in the sum.
static ws_status_t add_context(ws_context_sum_t *sum, ws_context_t context, uint32_t *out_number) {
  uint64_t bits = ws_add_values(&sum->calls, &context.calls, 1) |
                  ws_add_values(&sum->instructions, &context.instructions, 1);
  if (bits > INT64_MAX) return ws_error("a total is larger than 2^63 - 1");
  const uint32_t key[] = {context.parent, context.site, context.function};
  uint32_t id;
  WS_TRY(ws_key_set_add(&sum->keys, key, sizeof key, &id));
  *out_number = WS_FIRST_CONTEXT + id;
  if (id == sum->list.count) return WS_PUSH(&sum->list, context);
  ws_context_t *known = &sum->list.items[id];
  known->flags |= context.flags;
  known->calls += context.calls;
  known->instructions += context.instructions;
  return WS_OK;
}

ws_status_t ws_context_sum_place(ws_context_sum_t *sum, const ws_context_list_t *list,
                                 ws_context_numbers_t *inout_numbers) {
  WS_TRY(WS_RESIZE(inout_numbers, WS_FIRST_CONTEXT + list->count));
  uint32_t *numbers = inout_numbers->items;
  for (uint32_t number = 0; number < WS_FIRST_CONTEXT; number++) numbers[number] = number;
  for (size_t i = 0; i < list->count; i++) {
    ws_context_t context = list->items[i];
    context.parent = numbers[context.parent];
    WS_TRY(add_context(sum, context, &numbers[WS_FIRST_CONTEXT + i]));
  }
  return WS_OK;
}

ws_status_t ws_context_sum_add(ws_context_sum_t *sum, const ws_context_list_t *list) {
  ws_context_numbers_t numbers = {0};
  ws_status_t status = ws_context_sum_place(sum, list, &numbers);
  WS_RELEASE(&numbers);
  return status;
}

void ws_context_sum_release(ws_context_sum_t *sum) {
  WS_RELEASE(&sum->list);
  ws_key_set_release(&sum->keys);
}
