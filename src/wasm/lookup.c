// Finding things in a module that has been read.
#include "base/index.h"
#include "wasm/module.h"

const ws_section_t *ws_module_section(const ws_module_t *module, ws_section_id_t id) {
  for (size_t i = 0; i < module->sections.count; i++) {
    if (module->sections.items[i].id == id) return &module->sections.items[i];
  }
  return NULL;
}

const ws_section_t *ws_module_custom_section(const ws_module_t *module, const char *name) {
  for (size_t i = 0; i < module->sections.count; i++) {
    const ws_section_t *section = &module->sections.items[i];
    if (section->id == WS_SECTION_CUSTOM && ws_bytes_are(section->name, name)) return section;
  }
  return NULL;
}

const ws_export_t *ws_module_export(const ws_module_t *module, const char *name) {
  for (size_t i = 0; i < module->exports.count; i++) {
    if (ws_bytes_are(module->exports.items[i].name, name)) return &module->exports.items[i];
  }
  return NULL;
}

const ws_import_t *ws_module_function_import(const ws_module_t *module, uint32_t function) {
  if (function >= module->function_imports.count) return NULL;
  return &module->imports.items[module->function_imports.items[function]];
}

const ws_body_t *ws_module_body(const ws_module_t *module, uint32_t function) {
  if (function < module->imported_function_count) return NULL;
  size_t position = function - module->imported_function_count;
  return position < module->bodies.count ? &module->bodies.items[position] : NULL;
}

uint64_t ws_module_code_hash(const ws_module_t *module) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  return code ? ws_hash(code->payload.data, code->payload.size) : ws_hash("", 0);
}

uint32_t ws_module_function_at(const ws_module_t *module, uint32_t offset) {
  const ws_body_t *bodies = module->bodies.items;
  size_t count = WS_COUNT_BELOW(bodies, module->bodies.count, offset, (uint64_t)offset + 1);
  if (count == 0 || offset - bodies[count - 1].offset >= bodies[count - 1].size) return WS_NONE;
  return module->imported_function_count + (uint32_t)count - 1;
}

ws_reader_t ws_module_names(const ws_module_t *module, ws_subsection_id_t id) {
  const ws_section_t *section = ws_module_custom_section(module, "name");
  ws_reader_t reader = ws_reader_of(section ? section->payload : (ws_bytes_t){0}, 0, NULL);
  while (ws_reader_remaining(&reader)) {
    bool is_wanted = ws_read_byte(&reader) == id;
    ws_bytes_t names = ws_read_sized(&reader);
    if (is_wanted) return ws_reader_of(names, 0, NULL);
  }
  return reader;
}

ws_bytes_t ws_module_name(const ws_module_t *module) {
  ws_reader_t subsection = ws_module_names(module, WS_SUBSECTION_MODULE);
  return ws_read_sized(&subsection);
}
