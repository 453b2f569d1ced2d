#include "wasm/component_items.h"

static void fail_as_unknown(ws_reader_t *reader) {
  ws_reader_fail(reader, "it is damaged, or uses what WASI 0.2 does not have");
}

ws_item_sort_t ws_read_sort(ws_reader_t *reader) {
  unsigned code = ws_read_byte(reader);
  unsigned sort = code ? WS_ITEM_OF_COMPONENT + code : ws_read_byte(reader);
  if (sort < (code ? WS_ITEM_SORT_LIMIT : WS_ITEM_OF_COMPONENT)) return (ws_item_sort_t)sort;
  fail_as_unknown(reader);
  return WS_ITEM_VALUE;
}

static ws_item_sort_t read_external_type(ws_reader_t *reader) {
  ws_item_sort_t sort = ws_read_sort(reader);
  if (sort == WS_ITEM_VALUE) fail_as_unknown(reader);
  bool is_new_resource = sort == WS_ITEM_TYPE && ws_read_byte(reader) != 0;
  if (!is_new_resource) ws_read_u32(reader);
  return sort;
}

static ws_bytes_t read_external_name(ws_reader_t *reader) {
  if (ws_read_byte(reader) > 1) fail_as_unknown(reader);
  return ws_read_sized(reader);
}

ws_component_item_t ws_read_component_import(ws_reader_t *reader) {
  ws_component_item_t item = {.name = read_external_name(reader)};
  item.sort = read_external_type(reader);
  return item;
}

ws_component_item_t ws_read_component_export(ws_reader_t *reader) {
  ws_component_item_t item = {.name = read_external_name(reader)};
  item.sort = ws_read_sort(reader);
  ws_read_u32(reader);
  if (ws_read_byte(reader)) read_external_type(reader);
  return item;
}

ws_component_item_t ws_read_alias(ws_reader_t *reader) {
  ws_component_item_t item = {.sort = ws_read_sort(reader)};
  bool is_outer = ws_read_byte(reader) == WS_ALIAS_OUTER;
  ws_read_u32(reader);
  if (is_outer) ws_read_u32(reader);
  if (!is_outer) ws_read_sized(reader);
  return item;
}

static ws_component_item_t read_instance(ws_reader_t *reader, bool is_core) {
  uint8_t form = ws_read_byte(reader);
  if (form > WS_BUNDLES_EXPORTS) fail_as_unknown(reader);
  ws_component_item_t item = {.sort = is_core ? WS_ITEM_CORE_INSTANCE : WS_ITEM_INSTANCE,
                              .instantiates = form == WS_INSTANTIATES};
  if (item.instantiates) item.instantiated = ws_read_u32(reader);
  for (uint32_t count = ws_read_count(reader, 3); count > 0; count--) {
    if (is_core || item.instantiates) {
      ws_read_sized(reader);
    } else {
      read_external_name(reader);
    }
    if (is_core) ws_read_byte(reader);
    if (!is_core) ws_read_sort(reader);
    ws_read_u32(reader);
  }
  return item;
}

ws_component_item_t ws_read_core_instance(ws_reader_t *reader) {
  return read_instance(reader, true);
}

ws_component_item_t ws_read_component_instance(ws_reader_t *reader) {
  return read_instance(reader, false);
}

ws_component_item_t ws_read_canon(ws_reader_t *reader) {
  uint8_t kind = ws_read_byte(reader);
  if (kind > WS_CANON_REP) fail_as_unknown(reader);
  if (kind <= WS_CANON_LOWER) {
    ws_read_byte(reader);
    ws_read_u32(reader);
    for (uint32_t count = ws_read_count(reader, 1); count > 0; count--) {
      uint8_t option = ws_read_byte(reader);
      if (option > WS_OPTION_POST_RETURN) fail_as_unknown(reader);
      if (option >= WS_OPTION_MEMORY) ws_read_u32(reader);
    }
  }
  if (kind != WS_CANON_LOWER) ws_read_u32(reader);
  return (ws_component_item_t){.sort = kind == WS_CANON_LIFT ? WS_ITEM_FUNCTION
                                                             : WS_ITEM_CORE_FUNCTION};
}
