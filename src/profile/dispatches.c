#include "profile/dispatches.h"

#include "recording/chunk.h"

void ws_dispatches_release(ws_dispatches_t *dispatches) {
  WS_RELEASE(&dispatches->sites);
  WS_RELEASE(&dispatches->processors);
  ws_key_set_release(&dispatches->processor_ids);
}

void ws_site_note_grid(ws_site_t *site, ws_grid_t grid) {
  bool agrees = !site->work.of[WS_WORKGROUPS] || memcmp(&site->grid, &grid, sizeof grid) == 0;
  site->grid = agrees ? grid : (ws_grid_t){0};
}

ws_status_t ws_dispatches_add_processor(ws_dispatches_t *dispatches, ws_processor_t processor) {
  uint32_t at;
  WS_TRY(ws_key_set_add(&dispatches->processor_ids, &processor.id, sizeof processor.id, &at));
  if (at == dispatches->processors.count) return WS_PUSH(&dispatches->processors, processor);
  dispatches->processors.items[at].workgroups += processor.workgroups;
  return WS_OK;
}

static void write_work(ws_writer_t *chunks, const ws_work_t *work, ws_work_kind_t first) {
  for (size_t kind = first; kind < WS_WORK_KIND_COUNT; kind++)
    ws_write_uleb(chunks, work->of[kind]);
}

void ws_dispatches_write_chunk(const ws_dispatches_t *dispatches, uint32_t module,
                               ws_writer_t *chunks) {
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_DISPATCHES);
  ws_write_uleb(chunks, module);
  ws_write_uleb(chunks, dispatches->read_bytes);
  ws_write_uleb(chunks, dispatches->lost_bytes);
  write_work(chunks, &dispatches->without_site, WS_LOADS);
  ws_write_uleb(chunks, dispatches->sites.count);
  for (size_t i = 0; i < dispatches->sites.count; i++) {
    const ws_site_t *site = &dispatches->sites.items[i];
    ws_write_uleb(chunks, site->function);
    for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++) {
      ws_write_uleb(chunks, site->grid.along[axis]);
    }
    write_work(chunks, &site->work, WS_WORKGROUPS);
  }
  ws_write_uleb(chunks, dispatches->processors.count);
  for (size_t i = 0; i < dispatches->processors.count; i++) {
    ws_write_uleb(chunks, dispatches->processors.items[i].id);
    ws_write_uleb(chunks, dispatches->processors.items[i].workgroups);
  }
  ws_chunk_end(chunks, start);
}
