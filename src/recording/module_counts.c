#include "recording/module_counts.h"

const char *const ws_count_kind_names[] = {"none", "order", "calls", "blocks", "stacks", NULL};

void ws_module_counts_release(ws_module_counts_t *counts) {
  WS_RELEASE(&counts->functions);
  ws_context_sum_release(&counts->contexts);
}

// Gives the bits of the sum and the value, for one test of overflow at the end.
static uint64_t add(uint64_t *inout_sum, uint64_t value) {
  *inout_sum += value;
  return *inout_sum | value;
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
  uint64_t bits = add(&sum->calls, counts->calls);
  if (counts->block_count && !sum->blocks) WS_TRY(start_blocks(sum, counts, arena));
  bool fits = sum->block_count == counts->block_count && sum->branch_count == counts->branch_count;
  for (size_t i = 0; fits && i < sum->block_count; i++) {
    const ws_block_count_t *block = &counts->blocks[i];
    fits = sum->blocks[i].offset == block->offset && sum->blocks[i].end == block->end;
    bits |= add(&sum->blocks[i].count, block->count);
  }
  for (size_t i = 0; fits && i < sum->branch_count; i++) {
    const ws_branch_count_t *branch = &counts->branches[i];
    fits = sum->branches[i].offset == branch->offset && sum->branches[i].arm == branch->arm;
    bits |= add(&sum->branches[i].count, branch->count);
  }
  if (!fits) return ws_error("it contradicts earlier counts of the same function");
  return bits > INT64_MAX ? ws_error("a total is larger than 2^63 - 1") : WS_OK;
}
