#include "recording/heap.h"

static ws_status_t too_large(void) {
  return ws_error("a total is larger than 2^63 - 1");
}

// `stack` has its parent's place in the sum.
static ws_status_t add_stack(ws_heap_sum_t *sum, ws_heap_stack_t stack, uint32_t *out_place) {
  if (stack.name) WS_TRY(ws_strings_intern(&sum->names, ws_bytes_of(stack.name), &stack.name));
  const uint64_t key[] = {(uint64_t)stack.parent << 32 | stack.kind,
                          (uint64_t)stack.function << 32 | stack.site, (uintptr_t)stack.name};
  WS_TRY(WS_RESERVE(&sum->heap.stacks, sum->keys.count + 1));
  WS_TRY(ws_key_set_add(&sum->keys, key, sizeof key, out_place));
  if (*out_place == sum->heap.stacks.count) {
    sum->heap.stacks.items[sum->heap.stacks.count++] =
        (ws_heap_stack_t){stack.parent, stack.kind, stack.function, stack.site, .name = stack.name};
  }
  uint64_t *counts = sum->heap.stacks.items[*out_place].counts;
  return ws_add_values(counts, stack.counts, WS_HEAP_COUNT_KINDS) > INT64_MAX ? too_large() : WS_OK;
}

void ws_heap_sum_forget_peak(ws_heap_sum_t *sum) {
  while (sum->holders.count)
    sum->heap.stacks.items[sum->holders.items[--sum->holders.count]].peak = 0;
  sum->peak = 0;
}

static ws_status_t keep_higher_peak(ws_heap_sum_t *sum, const ws_heap_t *heap,
                                    const uint32_t *places) {
  uint64_t peak = 0;
  for (size_t i = 0; i < heap->stacks.count; i++) {
    if (ws_add_values(&peak, &heap->stacks.items[i].peak, 1) > INT64_MAX) return too_large();
  }
  if (peak <= sum->peak) return WS_OK;
  ws_heap_sum_forget_peak(sum);
  sum->peak = peak;
  ws_heap_stack_t *stacks = sum->heap.stacks.items;
  for (size_t i = 0; i < heap->stacks.count; i++) {
    if (!heap->stacks.items[i].peak) continue;
    stacks[places[i]].peak += heap->stacks.items[i].peak;
    WS_TRY(WS_PUSH(&sum->holders, places[i]));
  }
  return WS_OK;
}

ws_status_t ws_heap_sum_add(ws_heap_sum_t *sum, const ws_heap_t *heap, uint32_t *out_places) {
  sum->heap.traits |= heap->traits;
  for (size_t i = 0; i < heap->stacks.count; i++) {
    ws_heap_stack_t stack = heap->stacks.items[i];
    if (stack.parent != WS_NONE) stack.parent = out_places[stack.parent];
    WS_TRY(add_stack(sum, stack, &out_places[i]));
  }
  return keep_higher_peak(sum, heap, out_places);
}

void ws_heap_sum_release(ws_heap_sum_t *sum) {
  WS_RELEASE(&sum->heap.stacks);
  ws_key_set_release(&sum->keys);
  ws_strings_release(&sum->names);
  WS_RELEASE(&sum->holders);
}
