// The chunk of IREE's dispatches. Those of one module add up site by site.
#include "recording/loader.h"

static const char other_sites[] = "it contradicts earlier dispatches of the same module";

static ws_status_t measure_workgroups(ws_loader_t *loader) {
  ws_profile_t *profile = loader->profile;
  if (ws_has_dispatches(profile)) return WS_OK;
  if (loader->measured_in) {
    return ws_error("it holds workgroups, which cannot be added to the samples or counts of %s",
                    loader->measured_in);
  }
  loader->measured_in = loader->path;
  profile->has_stacks = false;
  profile->run.includes_waiting = false;
  return ws_strings_intern(&profile->positions.strings, ws_bytes_of("workgroups"), &profile->unit);
}

// Every part of a total that fits will fit too.
static ws_work_t read_work(ws_reader_t *reader, ws_work_kind_t first, ws_work_t *inout_total) {
  ws_work_t work = {0};
  for (size_t kind = first; kind < WS_WORK_KIND_COUNT; kind++) {
    work.of[kind] = ws_read_u64(reader);
    ws_add_up(reader, &inout_total->of[kind], work.of[kind]);
  }
  return reader->error ? (ws_work_t){0} : work;
}

static ws_status_t add_to_function(ws_profile_t *profile, uint32_t module, const ws_site_t *site) {
  ws_function_t function = {
      .kind = WS_FUNCTION_GUEST, .module = module, .index = site->function, .name = ""};
  ws_frame_t frame = {.offset = WS_NONE, .native_offset = WS_NONE};
  uint32_t frame_id, node;
  WS_TRY(ws_profile_add_function(profile, function, &frame.function));
  WS_TRY(ws_profile_add_frame(profile, frame, &frame_id));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame_id, &node));
  return ws_profile_add_value(profile, node, site->work.of[WS_WORKGROUPS]);
}

static ws_site_t read_site(ws_profile_t *profile, ws_reader_t *reader, uint32_t module) {
  ws_site_t site = {.function =
                        ws_read_id(reader, profile->modules.items[module].defined_function_count)};
  for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++) site.grid.along[axis] = ws_read_u32(reader);
  site.work = read_work(reader, WS_WORKGROUPS, &profile->work);
  return site;
}

static ws_status_t read_sites(ws_profile_t *profile, ws_reader_t *reader, uint32_t module) {
  ws_dispatches_t *dispatches = &profile->dispatches.items[module];
  uint32_t count = ws_read_count(reader, 1 + WS_AXIS_COUNT + WS_WORK_KIND_COUNT);
  bool is_first = dispatches->sites.count == 0;
  if (is_first) WS_TRY(WS_RESIZE(&dispatches->sites, count));
  if (count != dispatches->sites.count) ws_reader_fail(reader, other_sites);
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    ws_site_t site = read_site(profile, reader, module);
    ws_site_t *sum = &dispatches->sites.items[i];
    if (!is_first && site.function != sum->function) ws_reader_fail(reader, other_sites);
    if (reader->error) break;
    sum->function = site.function;
    if (site.work.of[WS_WORKGROUPS]) ws_site_note_grid(sum, site.grid);
    ws_work_add(&sum->work, &site.work);
    WS_TRY(add_to_function(profile, module, &site));
  }
  return WS_OK;
}

static ws_status_t read_processors(ws_reader_t *reader, ws_dispatches_t *dispatches,
                                   uint64_t expected) {
  uint64_t sum = 0;
  for (uint32_t count = ws_read_count(reader, 2); count > 0 && !reader->error; count--) {
    ws_processor_t processor = {.id = ws_read_u32(reader)};
    processor.workgroups = ws_read_u64(reader);
    ws_add_up(reader, &sum, processor.workgroups);
    WS_TRY(ws_dispatches_add_processor(dispatches, processor));
  }
  if (sum != expected) ws_reader_fail(reader, "its processors and sites do not add up alike");
  return WS_OK;
}

ws_status_t ws_load_dispatches_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_profile_t *profile = loader->profile;
  uint32_t module = ws_read_id(reader, loader->part.modules.count);
  WS_TRY(ws_reader_status(reader));
  module = loader->part.modules.items[module];
  if (profile->modules.items[module].imported_function_count) {
    ws_reader_fail(reader, "a module with dispatches has no imports");
  }
  WS_TRY(measure_workgroups(loader));
  WS_TRY(WS_RESIZE(&profile->dispatches, profile->modules.count));
  ws_dispatches_t *dispatches = &profile->dispatches.items[module];
  dispatches->is_recorded = true;
  ws_add_up(reader, &dispatches->read_bytes, ws_read_u64(reader));
  ws_add_up(reader, &dispatches->lost_bytes, ws_read_u64(reader));
  ws_work_t without_site = read_work(reader, WS_LOADS, &profile->work);
  ws_work_add(&dispatches->without_site, &without_site);
  uint64_t before = profile->total;
  WS_TRY(read_sites(profile, reader, module));
  return read_processors(reader, dispatches, profile->total - before);
}
