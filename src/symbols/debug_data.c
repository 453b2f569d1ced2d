#include "symbols/debug_data.h"

// Consumes `status`. `path` is NULL if the message starts with one.
static ws_status_t tolerate(ws_debug_data_t *data, const char *path, ws_status_t status) {
  if (!status || status == ws_out_of_memory()) return status;
  if (!data->has_complained) {
    ws_notice(data->notices, "%s%s%s; source lines will be missing", path ? path : "",
              path ? ": " : "", wasmscope_status_message(status));
  }
  data->has_complained = true;
  wasmscope_status_destroy(status);
  return WS_OK;
}

static bool has_dwarf(const ws_module_t *module) {
  const ws_section_t *info = ws_module_custom_section(module, ".debug_info");
  return info && info->payload.size > 0;
}

static ws_status_t read_external_module(ws_debug_data_t *data) {
  ws_module_t module;
  WS_TRY(ws_module_read(ws_writer_bytes(&data->external_file.contents), &module));
  ws_status_t status = ws_check_same_build(data->module, &module);
  if (!status && !has_dwarf(&module)) status = ws_error("it holds no DWARF");
  if (status) {
    ws_module_release(&module);
  } else {
    data->external = module;
  }
  return status;
}

static ws_status_t open_dwarf(ws_debug_data_t *data) {
  if (data->dwarf_tried) return WS_OK;
  data->dwarf_tried = true;
  data->dwarf_path = data->path;
  const ws_module_t *debug = data->module;
  const ws_section_t *link = ws_module_custom_section(debug, "external_debug_info");
  if (link && !has_dwarf(debug)) {
    ws_status_t unreadable = ws_linked_file_read(link, data->path, &data->external_file);
    if (unreadable) return tolerate(data, NULL, unreadable);
    data->dwarf_path = ws_writer_text(&data->external_file.path);
    WS_TRY(tolerate(data, data->dwarf_path, read_external_module(data)));
    debug = &data->external;
  }
  if (!has_dwarf(debug)) return WS_OK;
  ws_status_t status = ws_dwarf_open(data->module, debug, data->positions, &data->dwarf);
  data->split_files = (ws_split_files_t){
      .module_path = data->path, .debug_path = data->dwarf_path, .notices = data->notices};
  data->dwarf.split_files = &data->split_files;
  return tolerate(data, data->dwarf_path, status);
}

static void tell_fit(const ws_debug_data_t *data, const char *path) {
  size_t unfit = data->map.unfit_functions, bad = data->map.bad_segments;
  if (bad) {
    ws_notice(data->notices, "%s: %zu of its %zu segments %s bad (%s), so that code has no lines",
              path, bad, data->map.segment_count, bad == 1 ? "is" : "are", data->map.fault);
  }
  if (unfit) {
    ws_notice(data->notices,
              "%s: it does not fit %zu function%s, whose source lines will be missing", path, unfit,
              unfit == 1 ? "" : "s");
  } else if (data->map.is_unchecked) {
    ws_notice(data->notices,
              "%s: it could not be checked, since it has too few offsets; its lines are right only "
              "if it is of this build",
              path);
  }
}

static ws_status_t open_source_map(ws_debug_data_t *data) {
  if (data->map_tried) return WS_OK;
  data->map_tried = true;
  const ws_section_t *link = ws_module_custom_section(data->module, "sourceMappingURL");
  if (!link) return WS_OK;
  ws_linked_file_t file = {0};
  ws_status_t status = ws_linked_file_read(link, data->path, &file);
  const char *path = status ? NULL : ws_writer_text(&file.path);
  if (!status) {
    status = ws_source_map_read(ws_writer_bytes(&file.contents), path, data->path, data->module,
                                &data->positions->strings, &data->map);
  }
  if (!status) tell_fit(data, path);
  status = tolerate(data, path, status);
  ws_linked_file_release(&file);
  return status;
}

void ws_debug_data_release(ws_debug_data_t *data) {
  ws_source_map_release(&data->map);
  WS_RELEASE(&data->clue_units.is_read);
  ws_clues_release(&data->clues);
  ws_whole_dwarf_release(&data->whole);
  ws_dwarf_close(&data->dwarf);
  ws_split_files_release(&data->split_files);
  ws_module_release(&data->external);
  ws_linked_file_release(&data->external_file);
}

ws_status_t ws_debug_data_read_whole(ws_debug_data_t *data, bool with_dropped) {
  WS_TRY(open_dwarf(data));
  if (data->whole_tried || !data->dwarf.describes_code || data->has_complained) return WS_OK;
  data->whole_tried = true;
  return ws_whole_dwarf_read(&data->dwarf, with_dropped, &data->whole);
}

ws_status_t ws_debug_data_name(ws_debug_data_t *data, uint32_t function, const char **out_name) {
  *out_name = NULL;
  WS_TRY(open_dwarf(data));
  return tolerate(data, data->dwarf_path, ws_dwarf_function_name(&data->dwarf, function, out_name));
}

ws_status_t ws_debug_data_mapped_name(ws_debug_data_t *data, uint32_t function,
                                      const char **out_name) {
  *out_name = NULL;
  WS_TRY(open_dwarf(data));
  if (data->dwarf.describes_code) return WS_OK;
  WS_TRY(open_source_map(data));
  uint32_t defined = function - data->module->imported_function_count;
  if (defined < data->map.function_names.count) *out_name = data->map.function_names.items[defined];
  return WS_OK;
}

ws_status_t ws_debug_data_rows(ws_debug_data_t *data, uint32_t function,
                               ws_line_rows_t *inout_rows) {
  WS_TRY(open_dwarf(data));
  if (!data->dwarf.describes_code) {
    WS_TRY(open_source_map(data));
    return ws_source_map_rows(&data->map, *ws_module_body(data->module, function), data->positions,
                              inout_rows);
  }
  ws_status_t status = ws_dwarf_rows(&data->dwarf, function, inout_rows);
  if (status) inout_rows->count = 0;
  return tolerate(data, data->dwarf_path, status);
}

ws_status_t ws_debug_data_dropped(ws_debug_data_t *data, const ws_key_set_t *undescribed,
                                  ws_dropped_functions_t *inout_dropped) {
  WS_TRY(open_dwarf(data));
  // A unit that cannot be read may have held the copy that was kept.
  if (!data->dwarf.describes_code || data->has_complained) return WS_OK;
  ws_dropped_finds_t *finds = &data->whole.finds;
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && !data->whole.has_finds && i < data->dwarf.units.count; i++) {
    status = ws_dropped_read_unit(&data->dwarf, &data->dwarf.units.items[i], finds);
  }
  if (!status) status = ws_dropped_list(&data->dwarf, finds, undescribed, inout_dropped);
  ws_dropped_finds_release(finds);
  data->whole.has_finds = false;
  if (status) inout_dropped->count = 0;
  return tolerate(data, data->dwarf_path, status);
}

ws_status_t ws_debug_data_clues(ws_debug_data_t *data, uint32_t function, const char *file,
                                const ws_file_clues_t **out_clues) {
  bool has_dwarf_lines = data->dwarf.describes_code;
  if (has_dwarf_lines)
    WS_TRY(ws_dwarf_add_clues(&data->dwarf, function, &data->clue_units, &data->clues));
  *out_clues = ws_clues_of(has_dwarf_lines ? &data->clues : &data->map.clues, file);
  return WS_OK;
}
