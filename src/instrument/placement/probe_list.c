#include "instrument/placement/probe_list.h"

#include "base/os/memory.h"
#include "wasm/batches.h"

typedef struct making_t {
  const ws_placing_t *placing;
  ws_probe_list_t *list;
  uint8_t *scratches;  // One for each thread.
} making_t;

// With a gap, so that no two threads write to one line of the cache.
static size_t scratch_stride(const ws_placing_t *placing) {
  enum { LINE_SIZE = 128 };
  return (placing->scratch_size / LINE_SIZE + 2) * LINE_SIZE;
}

static ws_status_t end_body(ws_probe_list_t *list) {
  return WS_PUSH(&list->starts,
                 (ws_probe_start_t){(uint32_t)list->probes.count, list->counter_count});
}

// The batch's own list is numbered from its start.
static ws_status_t place_batch(const void *context, void *part, ws_body_batch_t batch) {
  const making_t *making = context;
  const ws_placing_t *placing = making->placing;
  void *scratch = making->scratches + batch.thread * scratch_stride(placing);
  ws_probe_list_t *list = part;
  list->probes.count = list->actions.count = list->exits.count = list->starts.count = 0;
  list->counter_count = 0;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    WS_TRY(placing->place(placing->context, scratch, defined, list));
    WS_TRY(end_body(list));
  }
  return WS_OK;
}

#define APPEND(vector, more)                                     \
  do {                                                           \
    if ((more)->count == 0) break;                               \
    WS_TRY(WS_RESERVE(vector, (vector)->count + (more)->count)); \
    memcpy((vector)->items + (vector)->count, (more)->items,     \
           (more)->count * sizeof *(more)->items);               \
    (vector)->count += (more)->count;                            \
  } while (0)

static ws_status_t keep_batch(void *making, void *scratch, ws_body_batch_t batch) {
  ws_probe_list_t *all = ((making_t *)making)->list;
  const ws_probe_list_t *part = scratch;
  ws_probe_start_t start = all->starts.items[batch.first];
  APPEND(&all->probes, &part->probes);
  APPEND(&all->actions, &part->actions);
  all->counter_count += part->counter_count;
  for (size_t i = 0; i < part->exits.count; i++) {
    WS_TRY(WS_PUSH(&all->exits, start.counter + part->exits.items[i]));
  }
  for (size_t i = 0; i < part->starts.count; i++) {
    ws_probe_start_t end = part->starts.items[i];
    WS_TRY(WS_PUSH(&all->starts,
                   (ws_probe_start_t){start.probe + end.probe, start.counter + end.counter}));
  }
  return WS_OK;
}

static void release_part(void *part) {
  ws_probe_list_release(part);
}

ws_status_t ws_probe_list_make(const ws_module_t *module, const ws_placing_t *placing,
                               ws_probe_list_t *out_list) {
  *out_list = (ws_probe_list_t){.counter_count = placing->first_counter};
  // Compilers' code gets fewer probes than that, and room that is never written costs nothing.
  WS_TRY(WS_RESERVE_MUCH(&out_list->probes, ws_code_size(module) / 8 + 1));
  WS_TRY(WS_RESERVE(&out_list->actions, 1));  // So that no pointer is NULL.
  WS_TRY(end_body(out_list));
  ws_items_t bodies = ws_batch_items(module);
  making_t making = {placing, out_list, calloc(bodies.thread_count, scratch_stride(placing))};
  if (!making.scratches) return ws_out_of_memory();
  ws_batch_job_t job = {place_batch, keep_batch, release_part, sizeof(ws_probe_list_t),
                        .context = &making};
  ws_status_t status = ws_run_in_batches(bodies, job);
  for (size_t i = 0; i < bodies.thread_count; i++) {
    placing->release(making.scratches + i * scratch_stride(placing));
  }
  free(making.scratches);
  return status;
}

void ws_probe_list_release(ws_probe_list_t *list) {
  WS_RELEASE(&list->probes);
  WS_RELEASE(&list->actions);
  WS_RELEASE(&list->exits);
  WS_RELEASE(&list->starts);
}

uint32_t ws_probe_list_most_counters(const ws_probe_list_t *list) {
  uint32_t most = 0;
  for (size_t i = 1; i < list->starts.count; i++) {
    uint32_t count = list->starts.items[i].counter - list->starts.items[i - 1].counter;
    if (count > most) most = count;
  }
  return most;
}

uint64_t ws_probe_list_count_exits(const ws_probe_list_t *list, const uint64_t *counters) {
  uint64_t sum = 0;
  for (size_t i = 0; i < list->exits.count; i++) sum += counters[list->exits.items[i]];
  return sum;
}
