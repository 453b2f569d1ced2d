// A source map, in which a module is one line and each column is an offset.
#ifndef WS_SYMBOLS_SOURCE_MAP_H
#define WS_SYMBOLS_SOURCE_MAP_H

#include "symbols/position.h"
#include "wasm/module.h"

typedef struct ws_source_map_t {
  WS_VECTOR(const char *) files;  // NULL for a source without a name.
  ws_source_rows_t rows;
  size_t unfit_functions;
  bool is_unchecked;  // It has so few offsets that they could fit by chance.
  ws_key_set_t files_with_text;
  WS_VECTOR(ws_bytes_t) texts;  // For each of those, in `arena`.
  ws_arena_t arena;
} ws_source_map_t;

// Refuses a map that does not fit `module`. Relative sources count from the folder of `path`, which
// errors do not name. After a failure the map is empty.
WS_MUST_USE ws_status_t ws_source_map_read(ws_bytes_t text, const char *path,
                                           const ws_module_t *module, ws_strings_t *strings,
                                           ws_source_map_t *out_map);
void ws_source_map_release(ws_source_map_t *map);

// A step of reading. A map does not say which build it was made for, so its offsets have to tell.
// Fails if more than a few of the rows, which rise, leave the code or point into the middle of
// instructions. Where only some functions have such rows, it takes the files from all of theirs.
WS_MUST_USE ws_status_t ws_source_map_check_fit(ws_source_map_t *map, const ws_module_t *module);

// What "sourcesContent" holds for one of `map->files`, or nothing.
ws_bytes_t ws_source_map_text(const ws_source_map_t *map, const char *file);

// Fills the empty `inout_rows`. `positions` holds the strings that the map was read with.
WS_MUST_USE ws_status_t ws_source_map_rows(const ws_source_map_t *map, ws_body_t body,
                                           ws_positions_t *positions, ws_line_rows_t *inout_rows);

#endif
