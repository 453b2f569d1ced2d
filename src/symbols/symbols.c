#include "symbols/symbols.h"

#include "symbols/debug_data.h"
#include "symbols/demangle.h"
#include "symbols/go/lines.h"
#include "symbols/names.h"

// What has been asked about a function so far.
typedef struct function_t {
  ws_name_t name;
  ws_line_table_t lines;
  bool lines_read;
} function_t;

struct ws_symbols_t {
  ws_debug_data_t debug;
  ws_positions_t positions;
  ws_arena_t arena;
  WS_VECTOR(function_t) functions;  // By index, from the first question on.
  ws_names_t section_names;
  ws_go_table_t go;
  ws_go_lines_t go_lines;  // Its table is NULL until that has been read.
  ws_names_t fallback_names;
  ws_names_t export_names;
  ws_line_rows_t scratch_rows;
};

ws_status_t ws_symbols_create(const ws_module_t *module, const char *path, ws_notices_t notices,
                              ws_symbols_t **out_symbols) {
  *out_symbols = NULL;
  ws_symbols_t *symbols = calloc(1, sizeof *symbols);
  if (!symbols) return ws_out_of_memory();
  symbols->debug = (ws_debug_data_t){
      .module = module, .path = path, .notices = notices, .positions = &symbols->positions};
  *out_symbols = symbols;
  return WS_OK;
}

void ws_symbols_destroy(ws_symbols_t *symbols) {
  if (!symbols) return;
  ws_debug_data_release(&symbols->debug);
  ws_positions_release(&symbols->positions);
  ws_arena_release(&symbols->arena);
  WS_RELEASE(&symbols->functions);
  WS_RELEASE(&symbols->section_names);
  ws_go_lines_release(&symbols->go_lines);
  ws_go_table_release(&symbols->go);
  WS_RELEASE(&symbols->fallback_names);
  WS_RELEASE(&symbols->export_names);
  WS_RELEASE(&symbols->scratch_rows);
  free(symbols);
}

static ws_status_t find_function(ws_symbols_t *symbols, uint32_t index, function_t **out_function) {
  if (!symbols->go_lines.table) {
    symbols->go_lines = (ws_go_lines_t){.table = &symbols->go, .positions = &symbols->positions};
    WS_TRY(ws_go_table_read(symbols->debug.module, &symbols->go));
  }
  WS_TRY(WS_RESIZE(&symbols->functions, symbols->debug.module->function_types.count));
  *out_function = &symbols->functions.items[index];
  return WS_OK;
}

static ws_bytes_t name_in_go(const ws_symbols_t *symbols, uint32_t index) {
  const ws_go_function_t *function = ws_go_function(&symbols->go, index);
  return function ? function->name : (ws_bytes_t){0};
}

static ws_status_t read_fallback_names(ws_symbols_t *symbols) {
  const ws_debug_data_t *debug = &symbols->debug;
  ws_names_t *names = &symbols->fallback_names;
  WS_TRY(WS_RESIZE(names, debug->module->function_types.count));
  ws_names_add_section(names, &debug->external, debug->dwarf_path, debug->notices);
  ws_status_t status = ws_names_add_symbol_map(names, debug->module, &symbols->section_names,
                                               debug->path, debug->notices, &symbols->arena);
  if (status == ws_out_of_memory()) return status;
  if (status) {
    ws_notice(debug->notices, "%s; its names are not used", wasmscope_status_message(status));
  }
  wasmscope_status_destroy(status);
  WS_TRY(WS_RESIZE(&symbols->export_names, names->count));
  ws_names_add_exports(&symbols->export_names, debug->module);
  return WS_OK;
}

// Each source is read only when those before it have no answer.
static ws_status_t find_name(ws_symbols_t *symbols, uint32_t function, ws_bytes_t *out_name,
                             bool *out_from_linkage) {
  ws_debug_data_t *debug = &symbols->debug;
  if (!symbols->section_names.count) {
    WS_TRY(WS_RESIZE(&symbols->section_names, debug->module->function_types.count));
    ws_names_add_section(&symbols->section_names, debug->module, debug->path, debug->notices);
  }
  *out_name = symbols->section_names.items[function];
  if (out_name->size) return WS_OK;

  const ws_import_t *import = ws_module_function_import(debug->module, function);
  if (import) {
    *out_name = import->name;
    *out_from_linkage = true;
    return WS_OK;
  }
  const char *from_dwarf;
  WS_TRY(ws_debug_data_name(debug, function, &from_dwarf));
  if (!from_dwarf && !symbols->fallback_names.count) WS_TRY(read_fallback_names(symbols));
  *out_name = from_dwarf ? ws_bytes_of(from_dwarf) : symbols->fallback_names.items[function];
  if (!out_name->size) *out_name = name_in_go(symbols, function);
  if (out_name->size) return WS_OK;
  const char *from_map;
  WS_TRY(ws_debug_data_mapped_name(debug, function, &from_map));
  *out_name = from_map ? ws_bytes_of(from_map) : symbols->export_names.items[function];
  *out_from_linkage = !from_map && out_name->size > 0;
  return WS_OK;
}

static ws_status_t make_up_name(ws_symbols_t *symbols, uint32_t function, ws_name_t *out_name) {
  const char *copy = ws_arena_format(&symbols->arena, "func[%u]", function);
  *out_name = (ws_name_t){.text = copy, .raw = copy, .made_up = true};
  return copy ? WS_OK : ws_out_of_memory();
}

static ws_status_t name_function(ws_symbols_t *symbols, uint32_t function, ws_name_t *out_name) {
  ws_bytes_t raw = {0};
  ws_name_t name = {0};
  WS_TRY(find_name(symbols, function, &raw, &name.from_linkage));
  if (raw.size == 0) return make_up_name(symbols, function, out_name);
  WS_TRY(ws_strings_intern(&symbols->positions.strings, raw, &name.raw));
  // In the name section, Go's linker turns main.(*T).f into main.__T_.f.
  ws_bytes_t as_in_go = name_in_go(symbols, function);
  WS_TRY(as_in_go.size ? ws_strings_intern(&symbols->positions.strings, as_in_go, &name.text)
                       : ws_demangle(&symbols->positions.strings, name.raw, &name.text));
  *out_name = name;
  return WS_OK;
}

ws_status_t ws_symbols_name(ws_symbols_t *symbols, uint32_t function, ws_name_t *out_name) {
  if (function >= symbols->debug.module->function_types.count)
    return make_up_name(symbols, function, out_name);
  function_t *known;
  WS_TRY(find_function(symbols, function, &known));
  if (!known->name.text) WS_TRY(name_function(symbols, function, &known->name));
  *out_name = known->name;
  return WS_OK;
}

ws_status_t ws_symbols_expect_all(ws_symbols_t *symbols, bool with_dropped) {
  return ws_debug_data_read_whole(&symbols->debug, with_dropped);
}

static ws_status_t read_lines(ws_symbols_t *symbols, uint32_t function,
                              ws_line_table_t *out_table) {
  ws_line_rows_t *rows = &symbols->scratch_rows;
  rows->count = 0;
  if (function < symbols->debug.whole.lines.count) {
    *out_table = symbols->debug.whole.lines.items[function];
    if (out_table->count) return WS_OK;
  } else {
    WS_TRY(ws_debug_data_rows(&symbols->debug, function, rows));
  }
  if (rows->count == 0) WS_TRY(ws_go_rows(&symbols->go_lines, function, rows));
  if (rows->count == 0) return WS_OK;
  out_table->rows = ws_arena_copy(&symbols->arena, rows->items, rows->count * sizeof *rows->items);
  if (!out_table->rows) return ws_out_of_memory();
  out_table->count = rows->count;
  return WS_OK;
}

ws_status_t ws_symbols_lines(ws_symbols_t *symbols, uint32_t function, ws_line_table_t *out_table) {
  *out_table = (ws_line_table_t){0};
  if (!ws_module_body(symbols->debug.module, function)) return WS_OK;
  function_t *known;
  WS_TRY(find_function(symbols, function, &known));
  if (!known->lines_read) WS_TRY(read_lines(symbols, function, &known->lines));
  known->lines_read = true;
  *out_table = known->lines;
  return WS_OK;
}

static ws_status_t find_undescribed(ws_symbols_t *symbols, ws_key_set_t *names) {
  const ws_module_t *module = symbols->debug.module;
  for (uint32_t i = module->imported_function_count; i < module->function_types.count; i++) {
    ws_line_table_t lines;
    WS_TRY(ws_symbols_lines(symbols, i, &lines));
    if (lines.count && lines.rows[0].position && lines.rows[0].position->function) continue;
    ws_name_t name;
    uint32_t id;
    WS_TRY(ws_symbols_name(symbols, i, &name));
    WS_TRY(ws_key_set_add(names, &name.text, sizeof name.text, &id));
  }
  return WS_OK;
}

ws_status_t ws_symbols_dropped(ws_symbols_t *symbols, ws_dropped_functions_t *inout_dropped) {
  ws_key_set_t undescribed = {0};
  ws_status_t status = find_undescribed(symbols, &undescribed);
  if (!status) status = ws_debug_data_dropped(&symbols->debug, &undescribed, inout_dropped);
  ws_key_set_release(&undescribed);
  return status;
}

ws_bytes_t ws_symbols_source_text(const ws_symbols_t *symbols, const char *file) {
  return ws_source_map_text(&symbols->debug.map, file);
}

ws_status_t ws_symbols_clues(ws_symbols_t *symbols, uint32_t function, const char *file,
                             const ws_file_clues_t **out_clues) {
  WS_TRY(ws_debug_data_clues(&symbols->debug, function, file, out_clues));
  if (*out_clues || !symbols->go_lines.table) return WS_OK;
  return ws_go_clues(&symbols->go_lines, file, out_clues);
}

ws_status_t ws_symbols_add_position(ws_symbols_t *symbols, ws_position_t position,
                                    const ws_position_t **out_position) {
  if (position.file) {
    WS_TRY(
        ws_strings_intern(&symbols->positions.strings, ws_bytes_of(position.file), &position.file));
  }
  return ws_positions_intern(&symbols->positions, position, out_position);
}
