// Appends items to a component, each in a section of its own, so that no earlier index moves.
#ifndef WS_WASM_EDIT_COMPONENT_APPEND_H
#define WS_WASM_EDIT_COMPONENT_APPEND_H

#include "base/writer.h"
#include "wasm/component.h"
#include "wasm/component_items.h"

typedef struct ws_appender_t {
  ws_writer_t *output;
  uint32_t counts[WS_ITEM_SORT_LIMIT];  // The size of each index space.
  size_t section_start;
} ws_appender_t;

// The first gives the writer for an item's encoding, and the second the item's index.
ws_writer_t *ws_begin_item(ws_appender_t *appender, ws_component_section_t section);
uint32_t ws_end_item(ws_appender_t *appender, ws_item_sort_t sort);

void ws_write_sort(ws_writer_t *output, ws_item_sort_t sort);
void ws_write_external_name(ws_writer_t *output, const char *name);

// Each of these gives the new index.

// `instance` is a core instance if the sort is a core sort.
uint32_t ws_append_alias(ws_appender_t *appender, ws_item_sort_t sort, uint32_t instance,
                         const char *name);
uint32_t ws_append_export(ws_appender_t *appender, ws_item_sort_t sort, uint32_t index,
                          const char *name);

// Room for the name under which a module imports from the core instance with that number.
enum { WS_ARGUMENT_NAME_SIZE = sizeof "4294967295" };
const char *ws_argument_name(size_t number, char out_name[WS_ARGUMENT_NAME_SIZE]);

// Adds a module, and makes a core instance of it from `count` others.
uint32_t ws_append_core_instance(ws_appender_t *appender, ws_bytes_t module,
                                 const uint32_t *arguments, size_t count);

// The first makes a function of a core function, and the second does the opposite.
uint32_t ws_append_lift(ws_appender_t *appender, uint32_t core_function, uint32_t memory,
                        uint32_t type);
uint32_t ws_append_lower(ws_appender_t *appender, uint32_t function, uint32_t memory,
                         uint32_t realloc_function);

#endif
