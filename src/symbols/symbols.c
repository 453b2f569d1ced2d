#include "symbols/symbols.h"

#include <stdio.h>

#include "symbols/demangle.h"
#include "symbols/names.h"

struct ws_symbols_t {
  const ws_module_t *module;
  char *path;
  ws_notices_t notices;
  ws_positions_t positions;
  ws_names_t names;
};

ws_status_t ws_symbols_create(const ws_module_t *module, const char *path, ws_notices_t notices,
                              ws_symbols_t **out_symbols) {
  ws_symbols_t *symbols = calloc(1, sizeof *symbols);
  if (!symbols) return ws_out_of_memory();
  *symbols = (ws_symbols_t){.module = module, .path = strdup(path), .notices = notices};
  *out_symbols = symbols;
  return symbols->path ? WS_OK : ws_out_of_memory();
}

void ws_symbols_destroy(ws_symbols_t *symbols) {
  if (!symbols) return;
  ws_positions_release(&symbols->positions);
  WS_RELEASE(&symbols->names);
  free(symbols->path);
  free(symbols);
}

ws_status_t ws_symbols_name(ws_symbols_t *symbols, uint32_t function, ws_name_t *out_name) {
  const ws_module_t *module = symbols->module;
  if (!symbols->names.count) {
    WS_TRY(WS_RESIZE(&symbols->names, module->imported_function_count + module->bodies.count));
    ws_names_add_section(&symbols->names, module, symbols->path, symbols->notices);
    ws_names_add_interface(&symbols->names, module);
  }
  ws_bytes_t raw = function < symbols->names.count ? symbols->names.items[function] : (ws_bytes_t){0};
  char made_up[32];
  out_name->made_up = raw.size == 0;
  if (out_name->made_up) {
    snprintf(made_up, sizeof made_up, "func[%u]", function);
    raw = ws_bytes_of(made_up);
  }
  WS_TRY(ws_strings_intern(&symbols->positions.strings, raw, &out_name->raw));
  return ws_demangle(&symbols->positions.strings, out_name->raw, &out_name->text);
}

ws_status_t ws_symbols_lines(ws_symbols_t *symbols, uint32_t function, ws_line_table_t *out_table) {
  (void)symbols, (void)function;
  *out_table = (ws_line_table_t){0};
  return WS_OK;
}

bool ws_symbols_have_lines(ws_symbols_t *symbols) {
  (void)symbols;
  return false;
}
