// The counts of a module, one by one, as laps refer to them.
#include "recording/module_counts.h"

static size_t owner_count(const ws_module_counts_t *counts) {
  if (counts->kind == WS_COUNT_ORDER || counts->kind == WS_COUNT_COVERAGE) return 0;
  if (counts->kind == WS_COUNT_HEAP) return counts->heap.heap.stacks.count;
  return counts->kind == WS_COUNT_STACKS ? counts->contexts.list.count : counts->functions.count;
}

uint64_t *ws_counts_item(const ws_module_counts_t *counts, ws_gain_t gain) {
  if (gain.owner >= owner_count(counts)) return NULL;
  if (counts->kind == WS_COUNT_HEAP) {
    uint64_t *items = counts->heap.heap.stacks.items[gain.owner].counts;
    return gain.item < WS_HEAP_COUNT_KINDS ? &items[gain.item] : NULL;
  }
  if (counts->kind == WS_COUNT_STACKS) {
    ws_context_t *context = &counts->contexts.list.items[gain.owner];
    if (gain.item == WS_ITEM_CALLS) return &context->calls;
    return gain.item == WS_ITEM_INSTRUCTIONS ? &context->instructions : NULL;
  }
  ws_counts_t *function = &counts->functions.items[gain.owner];
  if (gain.item == WS_ITEM_CALLS) return &function->calls;
  size_t block = gain.item - WS_ITEM_FIRST_BLOCK, branch = block - function->block_count;
  if (block < function->block_count) return &function->blocks[block].count;
  return branch < function->branch_count ? &function->branches[branch].count : NULL;
}

uint64_t ws_counts_checksum(const ws_module_counts_t *counts) {
  uint64_t sum = 0;
  for (ws_gain_t at = {0}; at.owner < owner_count(counts); at.owner++, at.item = 0) {
    for (const uint64_t *count; (count = ws_counts_item(counts, at)); at.item++) sum += *count;
  }
  return sum;
}

void ws_counts_clear(ws_module_counts_t *counts) {
  for (size_t i = 0; i < counts->functions.count; i++) counts->functions.items[i].first_call = 0;
  for (ws_gain_t at = {0}; at.owner < owner_count(counts); at.owner++, at.item = 0) {
    for (uint64_t *count; (count = ws_counts_item(counts, at)); at.item++) *count = 0;
  }
}

ws_status_t ws_counts_gain(ws_module_counts_t *counts, ws_gain_t gain) {
  uint64_t *count = ws_counts_item(counts, gain);
  if (!count) return ws_error("a gain of no count");
  bool is_context = counts->kind == WS_COUNT_STACKS;
  uint32_t function = is_context ? counts->contexts.list.items[gain.owner].function : gain.owner;
  if (counts->kind != WS_COUNT_HEAP) counts->functions.items[function].first_call = 1;
  bool fits = ws_add_values(count, &gain.amount, 1) <= INT64_MAX;
  return fits ? WS_OK : ws_error("a total is larger than 2^63 - 1");
}
