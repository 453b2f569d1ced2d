#include "output/iree/json.h"

// Workgroups are the profile's unit, so they stand under "self" and "total".
static const char *const keys[WS_WORK_KIND_COUNT] = {
    [WS_DISPATCHES] = "dispatches",     [WS_LOADS] = "loads",
    [WS_LOADED_BYTES] = "loaded_bytes", [WS_STORES] = "stores",
    [WS_STORED_BYTES] = "stored_bytes",
};

static json_t *with_kinds(json_t *record, const ws_work_t *work, size_t first, size_t end) {
  for (size_t kind = first; kind < end; kind++) {
    ws_value_set(&record, keys[kind], json_integer((json_int_t)work->of[kind]));
  }
  return record;
}

json_t *ws_with_work(json_t *record, const ws_dispatch_summary_t *summary, const ws_work_t *work) {
  return with_kinds(record, work, WS_DISPATCHES, ws_known_work(summary));
}

json_t *ws_dispatch_totals_record(const ws_profile_t *profile,
                                  const ws_dispatch_summary_t *summary) {
  const ws_dispatches_t *all = &summary->all;
  json_t *record = ws_with_work(json_object(), summary, &profile->work);
  ws_value_set(&record, "record_bytes", json_integer((json_int_t)all->read_bytes));
  ws_value_set(&record, "lost_record_bytes", json_integer((json_int_t)all->lost_bytes));
  if (!summary->has_accesses) return record;
  ws_value_set(&record, "without_site",
               with_kinds(json_object(), &all->without_site, WS_LOADS, WS_WORK_KIND_COUNT));
  return record;
}

json_t *ws_grid_record(ws_grid_t grid) {
  return json_pack("[I, I, I]", (json_int_t)grid.along[0], (json_int_t)grid.along[1],
                   (json_int_t)grid.along[2]);
}

json_t *ws_site_record(const ws_profile_t *profile, const ws_dispatch_summary_t *summary,
                       const ws_site_row_t *row) {
  const ws_site_t *site = row->site;
  json_t *record =
      json_pack("{s:s, s:I, s:I, s:s, s:I}", "module", profile->modules.items[row->module].name,
                "site", (json_int_t)row->index, "index", (json_int_t)site->function, "function",
                profile->functions.items[row->function].name, "self",
                (json_int_t)site->work.of[WS_WORKGROUPS]);
  if (site->grid.along[0]) ws_value_set(&record, "grid", ws_grid_record(site->grid));
  return ws_with_work(record, summary, &site->work);
}

json_t *ws_processor_record(const ws_processor_t *processor) {
  return json_pack("{s:I, s:I}", "processor", (json_int_t)processor->id, "self",
                   (json_int_t)processor->workgroups);
}
