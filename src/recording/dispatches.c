#include "recording/dispatches.h"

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

ws_status_t ws_dispatches_add(ws_dispatches_t *sum, const ws_dispatches_t *dispatches) {
  static const char other_sites[] = "it contradicts earlier dispatches of the same module";
  bool is_first = !sum->is_recorded;
  sum->is_recorded = true;
  if (is_first) WS_TRY(WS_RESIZE(&sum->sites, dispatches->sites.count));
  if (sum->sites.count != dispatches->sites.count) return ws_error(other_sites);
  uint64_t bits =
      ws_add_values(&sum->read_bytes, &dispatches->read_bytes, 1) |
      ws_add_values(&sum->lost_bytes, &dispatches->lost_bytes, 1) |
      ws_add_values(sum->without_site.of, dispatches->without_site.of, WS_WORK_KIND_COUNT);
  for (size_t i = 0; i < sum->sites.count; i++) {
    ws_site_t *total = &sum->sites.items[i];
    const ws_site_t *site = &dispatches->sites.items[i];
    if (!is_first && total->function != site->function) return ws_error(other_sites);
    total->function = site->function;
    if (site->work.of[WS_WORKGROUPS]) ws_site_note_grid(total, site->grid);
    bits |= ws_add_values(total->work.of, site->work.of, WS_WORK_KIND_COUNT);
  }
  for (size_t i = 0; i < dispatches->processors.count; i++) {
    WS_TRY(ws_dispatches_add_processor(sum, dispatches->processors.items[i]));
  }
  return bits > INT64_MAX ? ws_error("a total is larger than 2^63 - 1") : WS_OK;
}
