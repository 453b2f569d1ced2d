// The items of a component's sections. Errors stay in the reader, and no index is checked.
#ifndef WS_WASM_COMPONENT_ITEMS_H
#define WS_WASM_COMPONENT_ITEMS_H

#include "base/reader.h"

// The index spaces. A core sort is its code, and any other is its code plus WS_ITEM_OF_COMPONENT.
typedef enum ws_item_sort_t {
  WS_ITEM_CORE_FUNCTION = 0,
  WS_ITEM_CORE_MEMORY = 2,
  WS_ITEM_CORE_MODULE = 0x11,
  WS_ITEM_CORE_INSTANCE,
  WS_ITEM_OF_COMPONENT,
  WS_ITEM_FUNCTION,
  WS_ITEM_VALUE,
  WS_ITEM_TYPE,
  WS_ITEM_COMPONENT,
  WS_ITEM_INSTANCE,
  WS_ITEM_SORT_LIMIT,
} ws_item_sort_t;

enum { WS_ALIAS_EXPORT, WS_ALIAS_CORE_EXPORT, WS_ALIAS_OUTER };
enum { WS_INSTANTIATES, WS_BUNDLES_EXPORTS };
enum { WS_CANON_LIFT, WS_CANON_LOWER, WS_CANON_NEW, WS_CANON_DROP, WS_CANON_REP };
enum { WS_OPTION_MEMORY = 3, WS_OPTION_REALLOC, WS_OPTION_POST_RETURN };

typedef struct ws_component_item_t {
  ws_item_sort_t sort;  // Of the index that it adds.
  ws_bytes_t name;      // Of an import or an export.
  bool instantiates;
  uint32_t instantiated;  // A core module or a component.
} ws_component_item_t;

ws_item_sort_t ws_read_sort(ws_reader_t *reader);

typedef ws_component_item_t ws_item_reader_t(ws_reader_t *reader);

// These fail on what WASI 0.2 does not have, such as values and asynchronous calls.
ws_item_reader_t ws_read_component_import, ws_read_component_export, ws_read_alias,
    ws_read_core_instance, ws_read_component_instance, ws_read_canon;

#endif
