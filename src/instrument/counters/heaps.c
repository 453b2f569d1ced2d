#include "instrument/counters/heaps.h"

#include "profile/profile.h"

enum { WORD = 4, LONG = 8 };

// What one thread knows of one address.
typedef struct ws_balance_t {
  uint64_t address;
  uint64_t size;
  int64_t balance;
  uint32_t stack;  // That the thread last gave it to, unless it has freed it since; or WS_NONE.
} balance_t;

// One heap's counters, once its stacks are in a sum.
typedef struct instance_t {
  const ws_counters_t *counters;
  ws_heap_stacks_t stacks;
  WS_VECTOR(uint32_t) places;  // Of its stacks, in that sum.
} instance_t;

static uint64_t *write_point(uint64_t *point, bool has_live, uint64_t allocations, uint64_t live,
                             uint64_t memory) {
  *point++ = allocations;
  if (has_live) *point++ = live;
  *point++ = memory;
  return point;
}

// A heap that was stopped while it joined its points has them only in part, and gets its last
// alone.
static ws_status_t add_series(ws_heaps_t *heaps, const ws_counters_t *counters) {
  uint64_t allocations = ws_heap_number_at(counters, WS_AT_ALLOCATIONS, LONG);
  uint64_t step = ws_heap_number_at(counters, WS_AT_STEP_MASK, LONG) + 1;
  uint64_t count = ws_heap_number_at(counters, WS_AT_POINT_COUNT, WORD);
  if (!allocations) return WS_OK;
  if (count >= WS_POINT_LIMIT || !step || count > allocations / step) count = 0;
  bool has_live = counters->traits & WS_HEAP_HAS_FREES;
  ws_series_t series = {ws_count_kind_names[WS_COUNT_HEAP],
                        heaps->counts.module,
                        "allocations",
                        WS_BYTES_UNIT,
                        {has_live ? "live" : "memory", "memory"},
                        .line_count = 1U + has_live};
  uint64_t *points = ws_arena_array(&heaps->arena, count + 2, 3 * sizeof *points), *end = points;
  if (!points) return ws_out_of_memory();
  for (size_t i = 0, at = WS_AT_POINTS; i < count; i++, at += WS_POINT_SIZE) {
    end = write_point(end, has_live, (i + 1) * step,
                      ws_heap_number_at(counters, at + WS_POINT_LIVE, LONG),
                      ws_heap_number_at(counters, at + WS_POINT_MEMORY, LONG));
  }
  uint64_t memory = ws_heap_number_at(counters, WS_AT_MEMORY_SIZE, LONG);
  if (count * step < allocations) {
    end = write_point(end, has_live, allocations,
                      ws_heap_number_at(counters, count ? WS_AT_HIGH : WS_AT_PEAK, LONG), memory);
  }
  end = write_point(end, has_live, allocations, ws_heap_number_at(counters, WS_AT_LIVE, LONG),
                    memory);
  series.points = points;
  series.point_count = (size_t)(end - points) / (1 + series.line_count);
  return WS_PUSH(&heaps->series, series);
}

typedef struct replay_t {
  const instance_t *instance;
  ws_laps_t *laps;
  uint64_t (*given)[WS_HEAP_COUNT_KINDS];  // For each stack: what laps have had of it.
  size_t first_gain;                       // Of the lap that is not yet whole.
} replay_t;

static ws_status_t give(replay_t *replay, uint32_t stack, uint32_t item, uint64_t count) {
  if (stack == WS_NONE || count <= replay->given[stack][item]) return WS_OK;
  ws_gain_t gain = {replay->instance->places.items[stack], item,
                    count - replay->given[stack][item]};
  replay->given[stack][item] = count;
  return WS_PUSH(&replay->laps->gains, gain);
}

static ws_status_t give_change(replay_t *replay, ws_word_change_t change) {
  uint64_t offset = (uint64_t)change.word * LONG, field = offset % WS_RECORD_SIZE;
  uint32_t stack = ws_heap_owner_at(&replay->instance->stacks, offset - field);
  switch (field) {
    case WS_RECORD_ALLOCATIONS:
      return give(replay, stack, WS_HEAP_ALLOCATIONS, change.value);
    case WS_RECORD_ALLOCATED:
      return give(replay, stack, WS_HEAP_ALLOCATED, change.value);
    case WS_RECORD_FREED:
      return give(replay, stack, WS_HEAP_FREED, change.value);
    case WS_RECORD_GROWN:
      return give(replay, stack, WS_HEAP_GROWN, change.value);
    case WS_RECORD_BAD_FREES - WORD:
      return give(replay, stack, WS_HEAP_BAD_FREES, change.value >> 8 * WORD);
    default:
      return WS_OK;
  }
}

static ws_status_t end_lap(replay_t *replay, uint64_t time, uint32_t thread) {
  ws_lap_t lap = {time, thread, replay->laps->gains.count - replay->first_gain};
  replay->first_gain = replay->laps->gains.count;
  return lap.gain_count ? WS_PUSH(&replay->laps->items, lap) : WS_OK;
}

static ws_status_t replay_history(replay_t *replay, const ws_history_t *history) {
  for (size_t i = 0; i < history->changes.count; i++) {
    const ws_word_change_t *change = &history->changes.items[i];
    WS_TRY(give_change(replay, *change));
    if (i + 1 < history->changes.count && change[1].since == change->since) continue;
    WS_TRY(end_lap(replay, change->since, history->thread));
  }
  const ws_heap_t *last = &replay->instance->stacks.heap;
  for (uint32_t stack = 0; stack < last->stacks.count; stack++) {
    for (uint32_t item = 0; item < WS_HEAP_COUNT_KINDS; item++) {
      WS_TRY(give(replay, stack, item, last->stacks.items[stack].counts[item]));
    }
  }
  return end_lap(replay, history->last_mark, history->thread);
}

static ws_status_t add_laps(ws_heaps_t *heaps, const instance_t *instance,
                            const ws_history_t *history) {
  if (!history || !history->last_mark) return WS_OK;
  ws_laps_t *laps = &heaps->counts.laps;
  replay_t replay = {instance, laps, calloc(instance->places.count + 1, sizeof *replay.given),
                     laps->gains.count};
  ws_status_t status = replay.given ? replay_history(&replay, history) : ws_out_of_memory();
  free(replay.given);
  return status;
}

static ws_status_t add_balances(ws_heaps_t *heaps, const instance_t *instance) {
  const ws_counters_t *counters = instance->counters;
  size_t first = WS_AT_RECORDS + (size_t)counters->record_count * WS_RECORD_SIZE;
  size_t end = WS_AT_LIVE + counters->heap.size;
  bool is_busy = first < end;
  for (size_t at = first; at + WS_BLOCK_SIZE <= end; at += WS_BLOCK_SIZE) {
    balance_t entry = {ws_heap_number_at(counters, at + WS_BLOCK_ADDRESS, LONG),
                       ws_heap_number_at(counters, at + WS_BLOCK_BYTES, LONG),
                       (int64_t)ws_heap_number_at(counters, at + WS_BLOCK_BALANCE, LONG), WS_NONE};
    if (!entry.address) continue;
    uint64_t record = ws_heap_number_at(counters, at + WS_BLOCK_RECORD, WORD);
    uint32_t owner = ws_heap_owner_at(&instance->stacks, record);
    if (record && owner == WS_NONE) return ws_error("a heap's block is of no stack");
    if (record) entry.stack = instance->places.items[owner];
    WS_TRY(WS_PUSH(&heaps->balances, entry));
  }
  heaps->busy_thread_count += is_busy;
  return WS_OK;
}

static ws_status_t add_instance(ws_heaps_t *heaps, instance_t *instance,
                                const ws_history_t *history) {
  ws_heap_t *heap = &instance->stacks.heap;
  WS_TRY(ws_heap_stacks_read(&heaps->places, instance->counters, &instance->stacks));
  WS_TRY(WS_RESIZE(&instance->places, heap->stacks.count));
  if (!(heap->traits & WS_HEAP_WAS_APART)) {
    heaps->counts.instance_count++;
    WS_TRY(ws_heap_sum_add(&heaps->counts.heap, heap, instance->places.items));
    WS_TRY(add_series(heaps, instance->counters));
    return add_laps(heaps, instance, history);
  }
  // What is live follows from the balances alone.
  for (size_t i = 0; i < heap->stacks.count; i++) {
    uint64_t *counts = heap->stacks.items[i].counts;
    counts[WS_HEAP_FREED] = counts[WS_HEAP_ALLOCATED];
  }
  WS_TRY(ws_heap_sum_add(&heaps->threads, heap, instance->places.items));
  return add_balances(heaps, instance);
}

ws_status_t ws_heaps_add(ws_heaps_t *heaps, const ws_counters_t *counters,
                         const ws_history_t *history) {
  instance_t instance = {.counters = counters};
  ws_status_t status = add_instance(heaps, &instance, history);
  ws_heap_stacks_release(&instance.stacks);
  WS_RELEASE(&instance.places);
  return status;
}

static int compare_balances(const void *first, const void *second) {
  return WS_COMPARE(((const balance_t *)first)->address, ((const balance_t *)second)->address);
}

static ws_status_t keep_live(ws_heap_t *heap, const balance_t *block) {
  uint64_t *freed = &heap->stacks.items[block->stack].counts[WS_HEAP_FREED];
  if (block->size > *freed) return ws_error("a heap's stack holds more than it allocated");
  *freed -= block->size;
  return WS_OK;
}

// An address is live as often as it was allocated more than freed: once at most, unless several
// runs were joined. Its holder is among the threads that did not free it after they allocated it.
static ws_status_t settle_address(ws_heap_t *heap, const balance_t *entries, size_t count,
                                  uint64_t *inout_unsure) {
  uint64_t sum = 0, holder_count = 0;
  const balance_t *least = NULL;
  bool are_alike = true;
  for (const balance_t *entry = entries; entry < entries + count; entry++) {
    sum += (uint64_t)entry->balance;
    if (entry->stack == WS_NONE) continue;
    holder_count++;
    are_alike &= !least || (least->stack == entry->stack && least->size == entry->size);
    if (!least || entry->size < least->size) least = entry;
  }
  if (sum > INT64_MAX) heap->traits |= WS_HEAP_LACKS_PEAK;  // A thread is missing.
  uint64_t left = sum > INT64_MAX ? 0 : sum < holder_count ? sum : holder_count;
  bool is_sure = are_alike || left == holder_count;
  for (const balance_t *entry = entries; left > 0 && entry < entries + count; entry++) {
    if (entry->stack == WS_NONE) continue;
    left--;
    if (is_sure) WS_TRY(keep_live(heap, entry));
    if (!is_sure && ws_add_values(inout_unsure, &least->size, 1) > INT64_MAX) {
      return ws_error("a total is larger than 2^63 - 1");
    }
  }
  return WS_OK;
}

static ws_status_t settle(ws_heaps_t *heaps, ws_heap_t *heap) {
  WS_SORT(&heaps->balances, compare_balances);
  const balance_t *entries = heaps->balances.items;
  ws_heap_stack_t unsure = {WS_NONE, WS_FUNCTION_MARKER, .name = WS_HEAP_ANY_THREAD};
  for (size_t start = 0, end = 0; start < heaps->balances.count; start = end) {
    while (end < heaps->balances.count && entries[end].address == entries[start].address) end++;
    WS_TRY(settle_address(heap, entries + start, end - start, &unsure.counts[WS_HEAP_ALLOCATED]));
  }
  if (heaps->busy_thread_count > 1) heap->traits |= WS_HEAP_LACKS_PEAK;
  return unsure.counts[WS_HEAP_ALLOCATED] ? WS_PUSH(&heap->stacks, unsure) : WS_OK;
}

ws_status_t ws_heaps_finish(ws_heaps_t *heaps) {
  heaps->counts.kind = WS_COUNT_HEAP;
  ws_heap_t *heap = &heaps->threads.heap;
  if (!heap->traits) return WS_OK;
  WS_TRY(settle(heaps, heap));
  heaps->counts.instance_count++;
  uint32_t *places = calloc(heap->stacks.count + 1, sizeof *places);
  ws_status_t status =
      places ? ws_heap_sum_add(&heaps->counts.heap, heap, places) : ws_out_of_memory();
  free(places);
  return status;
}

void ws_heaps_release(ws_heaps_t *heaps) {
  ws_heap_places_release(&heaps->places);
  ws_module_counts_release(&heaps->counts);
  WS_RELEASE(&heaps->series);
  ws_arena_release(&heaps->arena);
  ws_heap_sum_release(&heaps->threads);
  WS_RELEASE(&heaps->balances);
}
