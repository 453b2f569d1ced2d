#include "wasm/edit/component_append.h"

#include <stdio.h>

ws_writer_t *ws_begin_item(ws_appender_t *appender, ws_component_section_t section) {
  ws_write_byte(appender->output, (uint8_t)section);
  appender->section_start = appender->output->size;
  if (section != WS_COMPONENT_CORE_MODULE) ws_write_uleb(appender->output, 1);
  return appender->output;
}

uint32_t ws_end_item(ws_appender_t *appender, ws_item_sort_t sort) {
  ws_insert_size(appender->output, appender->section_start);
  return appender->counts[sort]++;
}

void ws_write_sort(ws_writer_t *output, ws_item_sort_t sort) {
  bool is_core = sort < WS_ITEM_OF_COMPONENT;
  if (is_core) ws_write_byte(output, 0);
  ws_write_byte(output, (uint8_t)(is_core ? sort : sort - WS_ITEM_OF_COMPONENT));
}

void ws_write_external_name(ws_writer_t *output, const char *name) {
  ws_write_byte(output, 0);
  ws_write_sized(output, ws_bytes_of(name));
}

uint32_t ws_append_alias(ws_appender_t *appender, ws_item_sort_t sort, uint32_t instance,
                         const char *name) {
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_ALIASES);
  ws_write_sort(item, sort);
  ws_write_byte(item, sort < WS_ITEM_OF_COMPONENT ? WS_ALIAS_CORE_EXPORT : WS_ALIAS_EXPORT);
  ws_write_uleb(item, instance);
  ws_write_sized(item, ws_bytes_of(name));
  return ws_end_item(appender, sort);
}

uint32_t ws_append_export(ws_appender_t *appender, ws_item_sort_t sort, uint32_t index,
                          const char *name) {
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_EXPORTS);
  ws_write_external_name(item, name);
  ws_write_sort(item, sort);
  ws_write_uleb(item, index);
  ws_write_byte(item, false);  // No type is ascribed.
  return ws_end_item(appender, sort);
}

const char *ws_argument_name(size_t number, char out_name[WS_ARGUMENT_NAME_SIZE]) {
  (void)snprintf(out_name, WS_ARGUMENT_NAME_SIZE, "%u", (uint32_t)number);
  return out_name;
}

uint32_t ws_append_core_instance(ws_appender_t *appender, ws_bytes_t module,
                                 const uint32_t *arguments, size_t count) {
  ws_write_bytes(ws_begin_item(appender, WS_COMPONENT_CORE_MODULE), module);
  uint32_t index = ws_end_item(appender, WS_ITEM_CORE_MODULE);
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_CORE_INSTANCES);
  ws_write_byte(item, WS_INSTANTIATES);
  ws_write_uleb(item, index);
  ws_write_uleb(item, count);
  for (size_t i = 0; i < count; i++) {
    char name[WS_ARGUMENT_NAME_SIZE];
    ws_write_sized(item, ws_bytes_of(ws_argument_name(i, name)));
    ws_write_byte(item, WS_ITEM_CORE_INSTANCE);
    ws_write_uleb(item, arguments[i]);
  }
  return ws_end_item(appender, WS_ITEM_CORE_INSTANCE);
}

static ws_writer_t *begin_canon(ws_appender_t *appender, uint8_t kind, uint32_t function,
                                uint32_t memory, uint32_t option_count) {
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_CANONS);
  ws_write_byte(item, kind);
  ws_write_byte(item, 0);
  ws_write_uleb(item, function);
  ws_write_uleb(item, option_count);
  ws_write_byte(item, WS_OPTION_MEMORY);
  ws_write_uleb(item, memory);
  return item;
}

uint32_t ws_append_lift(ws_appender_t *appender, uint32_t core_function, uint32_t memory,
                        uint32_t type) {
  ws_write_uleb(begin_canon(appender, WS_CANON_LIFT, core_function, memory, 1), type);
  return ws_end_item(appender, WS_ITEM_FUNCTION);
}

uint32_t ws_append_lower(ws_appender_t *appender, uint32_t function, uint32_t memory,
                         uint32_t realloc_function) {
  ws_writer_t *item = begin_canon(appender, WS_CANON_LOWER, function, memory, 2);
  ws_write_byte(item, WS_OPTION_REALLOC);
  ws_write_uleb(item, realloc_function);
  return ws_end_item(appender, WS_ITEM_CORE_FUNCTION);
}
