// Changes every use of a function index, as added imports and wrappers require.
#ifndef WS_INSTRUMENT_DUMP_RENUMBER_H
#define WS_INSTRUMENT_DUMP_RENUMBER_H

#include "wasm/edit/editor.h"

typedef struct ws_function_map_t {
  const ws_module_t *module;
  uint32_t added_import_count;
  const uint32_t *import_targets;  // What stands in for each of the module's imported functions.
  uint32_t start_wrapper;          // What is exported as _start.
} ws_function_map_t;

// Where a function itself is now, whatever stands in for it.
static inline uint32_t ws_moved_function(const ws_function_map_t *map, uint32_t function) {
  bool is_import = function < map->module->imported_function_count;
  return is_import ? function : function + map->added_import_count;
}

// Tables, globals, exports, the start section, element segments and names.
WS_MUST_USE ws_status_t ws_map_sections(const ws_function_map_t *map, ws_editor_t *editor,
                                        ws_notices_t notices);

// A ws_body_writer_t whose context is the map.
ws_status_t ws_map_body(void *map, uint32_t defined, ws_writer_t *code);

#endif
