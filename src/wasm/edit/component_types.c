#include "wasm/edit/component_types.h"

enum { FORM_FUNCTION = 0x40, FORM_INSTANCE = 0x42, FORM_RESULT = 0x6a };
enum { DECLARES_TYPE = 1, DECLARES_ALIAS = 2, DECLARES_EXPORT = 4 };
enum { BOUND_EQUAL, BOUND_RESOURCE };

static void write_optional(ws_writer_t *output, ws_wit_t type) {
  ws_write_byte(output, type != WS_WIT_NONE);
  if (type != WS_WIT_NONE) ws_write_sleb(output, type);
}

static void write_fields(ws_writer_t *output, unsigned form, ws_wit_fields_t fields) {
  ws_write_byte(output, (uint8_t)form);
  ws_write_uleb(output, fields.count);
  for (size_t i = 0; i < fields.count; i++) {
    if (form != WS_WIT_TUPLE) ws_write_sized(output, ws_bytes_of(fields.items[i].name));
    if (form == WS_WIT_VARIANT) {
      write_optional(output, fields.items[i].type);
      ws_write_byte(output, 0);
    } else if (form != WS_WIT_ENUM && form != WS_WIT_FLAGS) {
      ws_write_sleb(output, fields.items[i].type);
    }
  }
}

static void write_function(ws_writer_t *output, ws_wit_fields_t parameters, ws_wit_t result) {
  write_fields(output, FORM_FUNCTION, parameters);
  ws_write_byte(output, 0);
  ws_write_sleb(output, result);
}

uint32_t ws_append_bytes_getter_type(ws_appender_t *appender) {
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_TYPES);
  ws_write_byte(item, WS_WIT_LIST);
  ws_write_sleb(item, WS_WIT_U8);
  uint32_t bytes = ws_end_item(appender, WS_ITEM_TYPE);
  write_function(ws_begin_item(appender, WS_COMPONENT_TYPES), (ws_wit_fields_t){0}, bytes);
  return ws_end_item(appender, WS_ITEM_TYPE);
}

ws_interface_t ws_begin_interface(ws_appender_t *appender) {
  ws_write_byte(ws_begin_item(appender, WS_COMPONENT_TYPES), FORM_INSTANCE);
  return (ws_interface_t){.appender = appender, .start = appender->output->size};
}

uint32_t ws_import_interface(ws_interface_t *interface, const char *name) {
  ws_appender_t *appender = interface->appender;
  ws_insert_uleb(appender->output, interface->start, interface->declaration_count);
  uint32_t type = ws_end_item(appender, WS_ITEM_TYPE);
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_IMPORTS);
  ws_write_external_name(item, name);
  ws_write_sort(item, WS_ITEM_INSTANCE);
  ws_write_uleb(item, type);
  return ws_end_item(appender, WS_ITEM_INSTANCE);
}

static ws_writer_t *declare(ws_interface_t *interface, uint8_t kind) {
  interface->declaration_count++;
  ws_write_byte(interface->appender->output, kind);
  return interface->appender->output;
}

static ws_writer_t *declare_export(ws_interface_t *interface, const char *name,
                                   ws_item_sort_t sort) {
  ws_writer_t *output = declare(interface, DECLARES_EXPORT);
  ws_write_external_name(output, name);
  ws_write_sort(output, sort);
  return output;
}

static ws_wit_t export_type(ws_interface_t *interface, const char *name, uint32_t type) {
  ws_writer_t *output = declare_export(interface, name, WS_ITEM_TYPE);
  ws_write_byte(output, BOUND_EQUAL);
  ws_write_uleb(output, type);
  return interface->type_count++;
}

ws_wit_t ws_wit_of(ws_interface_t *interface, ws_wit_form_t form, ws_wit_t type) {
  ws_writer_t *output = declare(interface, DECLARES_TYPE);
  ws_write_byte(output, (uint8_t)form);
  if (form == WS_WIT_BORROW || form == WS_WIT_OWN) {
    ws_write_uleb(output, (uint64_t)type);
  } else {
    ws_write_sleb(output, type);
  }
  return interface->type_count++;
}

ws_wit_t ws_wit_result(ws_interface_t *interface, ws_wit_t ok, ws_wit_t error) {
  ws_writer_t *output = declare(interface, DECLARES_TYPE);
  ws_write_byte(output, FORM_RESULT);
  write_optional(output, ok);
  write_optional(output, error);
  return interface->type_count++;
}

ws_wit_t ws_wit_compound(ws_interface_t *interface, ws_wit_form_t form, const char *name,
                         ws_wit_fields_t fields) {
  write_fields(declare(interface, DECLARES_TYPE), form, fields);
  uint32_t type = interface->type_count++;
  return name ? export_type(interface, name, type) : type;
}

ws_wit_t ws_wit_resource(ws_interface_t *interface, const char *name) {
  ws_write_byte(declare_export(interface, name, WS_ITEM_TYPE), BOUND_RESOURCE);
  return interface->type_count++;
}

ws_wit_t ws_wit_use(ws_interface_t *interface, const char *name, uint32_t type) {
  enum { LEVELS_OUT = 1 };
  ws_writer_t *output = declare(interface, DECLARES_ALIAS);
  ws_write_sort(output, WS_ITEM_TYPE);
  ws_write_byte(output, WS_ALIAS_OUTER);
  ws_write_uleb(output, LEVELS_OUT);
  ws_write_uleb(output, type);
  return export_type(interface, name, interface->type_count++);
}

void ws_wit_function(ws_interface_t *interface, const char *name, ws_wit_fields_t parameters,
                     ws_wit_t result) {
  write_function(declare(interface, DECLARES_TYPE), parameters, result);
  ws_write_uleb(declare_export(interface, name, WS_ITEM_FUNCTION), interface->type_count++);
}
