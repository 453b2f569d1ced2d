#include "interop/format.h"
#include "interop/iree/file.h"

bool ws_recognise_iree(const ws_foreign_file_t *start) {
  return ws_iree_has_magic(start->bytes);
}

// Every dispatch has exactly one workgroup at the origin of its grid.
static ws_status_t count_workgroup(ws_dispatches_t *dispatches, const ws_iree_record_t *record) {
  ws_site_t *site = &dispatches->sites.items[record->site];
  ws_site_note_grid(site, record->grid);
  site->work.of[WS_WORKGROUPS]++;
  site->work.of[WS_DISPATCHES] += memcmp(&record->id, &(ws_grid_t){0}, sizeof record->id) == 0;
  return ws_dispatches_add_processor(dispatches, (ws_processor_t){record->processor, 1});
}

static ws_status_t count_record(void *context, const ws_iree_record_t *record) {
  ws_dispatches_t *dispatches = context;
  if (record->tag == WS_IREE_WORKGROUP) return count_workgroup(dispatches, record);
  bool is_load = record->tag == WS_IREE_LOAD;
  if (!is_load && record->tag != WS_IREE_STORE) return WS_OK;
  ws_work_t *work = record->site == WS_NONE ? &dispatches->without_site
                                            : &dispatches->sites.items[record->site].work;
  work->of[is_load ? WS_LOADS : WS_STORES]++;
  work->of[is_load ? WS_LOADED_BYTES : WS_STORED_BYTES] += record->length;
  return WS_OK;
}

static ws_status_t count_rings(ws_iree_file_t *file) {
  for (size_t id = 0; id < file->modules.count; id++) {
    const ws_iree_metadata_t *metadata = &file->modules.items[id].metadata;
    ws_dispatches_t *dispatches = &file->modules.items[id].dispatches;
    WS_TRY(WS_RESIZE(&dispatches->sites, metadata->site_functions.count));
    for (size_t i = 0; i < metadata->site_functions.count; i++) {
      dispatches->sites.items[i].function = metadata->site_functions.items[i];
    }
  }
  for (size_t i = 0; i < file->rings.count; i++) {
    const ws_iree_module_ring_t *ring = &file->rings.items[i];
    ws_dispatches_t *dispatches = &file->modules.items[ring->module].dispatches;
    ws_iree_outcome_t outcome;
    WS_TRY(ws_iree_file_walk(file, ring, (ws_iree_visitor_t){count_record, dispatches}, &outcome));
    dispatches->read_bytes += outcome.read;
    if (!outcome.has_head || outcome.head_is_impossible) continue;
    dispatches->lost_bytes += outcome.head - outcome.read;
    if (dispatches->lost_bytes > INT64_MAX) {
      return ws_error("ring, offset 0x%zx: a total is larger than 2^63 - 1", ring->offset);
    }
  }
  return WS_OK;
}

static ws_status_t add_module(const ws_iree_module_t *module, ws_recording_t *recording) {
  uint32_t count = (uint32_t)module->metadata.function_names.count, id;
  ws_profile_module_t stored = {
      .name = module->name, .hash = module->hash, .defined_function_count = count};
  WS_TRY(ws_recording_add_module(recording, stored, &id));
  for (uint32_t index = 0; index < count; index++) {
    const char *name = module->metadata.function_names.items[index];
    if (!name[0]) continue;
    WS_TRY(ws_profile_offer_name(recording->profile,
                                 (ws_function_name_t){id, index, WS_NAME_ORIGINAL, name, name}));
  }
  return ws_recording_add_dispatches(recording, id, &module->dispatches);
}

static ws_status_t add_file(const ws_iree_file_t *file, ws_recording_t *recording) {
  for (size_t i = 0; i < file->modules.count; i++) {
    WS_TRY(add_module(&file->modules.items[i], recording));
  }
  for (size_t i = 0; i < file->notes.count; i++) {
    WS_TRY(ws_profile_add_note(recording->profile, "%s", file->notes.items[i]));
  }
  uint32_t run;
  return ws_profile_add_run(recording->profile,
                            (ws_run_t){.method = WS_DISPATCH_METHOD, .has_gaps = file->has_gaps},
                            &run);
}

ws_status_t ws_import_iree(const ws_foreign_file_t *file, ws_recording_t *recording) {
  if (file->modules.count) {
    return ws_error("an IREE instrument file has its own names, and takes no --module");
  }
  ws_iree_file_t contents;
  ws_status_t status = ws_iree_file_read(file->bytes, &contents);
  if (!status) status = count_rings(&contents);
  if (!status) status = add_file(&contents, recording);
  ws_iree_file_release(&contents);
  return status;
}
