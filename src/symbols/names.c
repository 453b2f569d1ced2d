#include "symbols/names.h"

#include "base/reader.h"

static void offer(ws_names_t *names, uint32_t function, ws_bytes_t name) {
  if (function < names->count && names->items[function].size == 0) names->items[function] = name;
}

static ws_status_t read_function_names(ws_reader_t reader, ws_names_t *names) {
  for (uint32_t count = ws_read_count(&reader, 2); count > 0 && !reader.error; count--) {
    uint32_t function = ws_read_u32(&reader);
    offer(names, function, ws_read_sized(&reader));
  }
  if (ws_reader_remaining(&reader)) ws_reader_fail(&reader, "bytes after the last name");
  return ws_reader_status(&reader);
}

static ws_status_t read_section(const ws_section_t *section, ws_names_t *names) {
  ws_reader_t reader = ws_reader_of(section->payload, section->offset, "name section");
  while (ws_reader_remaining(&reader)) {
    uint8_t id = ws_read_byte(&reader);
    ws_reader_t part = ws_read_part(&reader, ws_read_u32(&reader), reader.what);
    if (id != WS_SUBSECTION_FUNCTIONS || reader.error) continue;
    // Damage shows only some way after it begins, so no name counts until all have been read.
    WS_TRY(read_function_names(part, &(ws_names_t){0}));
    return read_function_names(part, names);
  }
  return ws_reader_status(&reader);
}

void ws_names_add_section(ws_names_t *names, const ws_module_t *module, const char *path,
                          ws_notices_t notices) {
  const ws_section_t *section = ws_module_custom_section(module, "name");
  ws_status_t damage = section ? read_section(section, names) : WS_OK;
  if (!damage) return;
  ws_notice(notices, "%s: %s; its names are not used", path, wasmscope_status_message(damage));
  wasmscope_status_destroy(damage);
}

void ws_names_add_exports(ws_names_t *names, const ws_module_t *module) {
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind == WS_EXTERNAL_FUNCTION) offer(names, export->index, export->name);
  }
}
