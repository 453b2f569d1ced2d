// A source map, in which a module is one line and each column is an offset.
#ifndef WS_SYMBOLS_SOURCE_MAP_H
#define WS_SYMBOLS_SOURCE_MAP_H

#include "symbols/clues.h"
#include "symbols/position.h"
#include "symbols/roots.h"
#include "wasm/module.h"

typedef struct ws_source_map_t {
  WS_VECTOR(const char *) files;  // NULL for a source without a name.
  ws_source_rows_t rows;
  WS_VECTOR(const char *) function_names;  // By body, if the map has names; NULL if unknown.
  size_t segment_count;
  size_t bad_segments;  // Their code has no lines.
  const char *fault;    // What is wrong with the first of those.
  size_t unfit_functions;
  bool is_unchecked;  // It has so few offsets that they could fit by chance.
  ws_key_set_t files_with_text;
  WS_VECTOR(ws_bytes_t) texts;  // For each of those, in `arena`.
  ws_clues_t clues;             // Of the files without text.
  ws_arena_t arena;
} ws_source_map_t;

// Refuses a map that does not fit `module`, or is mostly bad segments. Relative sources count from
// the folder of `path`, which errors do not name. After a failure the map is empty.
WS_MUST_USE ws_status_t ws_source_map_read(ws_bytes_t text, const char *path,
                                           const char *module_path, const ws_module_t *module,
                                           ws_strings_t *strings, ws_source_map_t *out_map);
void ws_source_map_release(ws_source_map_t *map);

// A step of reading. A map does not say which build it was made for, so its offsets have to tell.
// Fails if more than a few of the rows, which rise, leave the code or point into the middle of
// instructions. Where only some functions have such rows, it takes the files from all of theirs.
WS_MUST_USE ws_status_t ws_source_map_check_fit(ws_source_map_t *map, const ws_module_t *module);

// A segment that has a name, which is an index.
typedef struct ws_named_offset_t {
  uint32_t offset;
  uint32_t name;
} ws_named_offset_t;

typedef WS_VECTOR(ws_named_offset_t) ws_named_offsets_t;

// A step of reading, after that one. It fills `function_names`, and sorts `named`.
WS_MUST_USE ws_status_t ws_source_map_name_functions(ws_source_map_t *map,
                                                     const ws_module_t *module,
                                                     ws_named_offsets_t *named,
                                                     const char *const *names, size_t name_count);

// A step of reading, for the sources of one map. Zeroed, with the paths set, it is ready.
typedef struct ws_source_finder_t {
  const char *map_path;
  const char *module_path;
  ws_roots_t *roots;
  size_t tries;
  size_t bytes_read;
} ws_source_finder_t;

// Bundlers and AssemblyScript name sources from where they ran, which the map does not tell. If
// `inout_path`, where the map puts `source`, is no file, this replaces it with one nearby that has
// the same `text`; failing that, if `trusts_name`, with the nearest whose path ends in all of
// `source`.
WS_MUST_USE ws_status_t ws_find_source(ws_source_finder_t *finder, ws_bytes_t source,
                                       ws_bytes_t text, bool trusts_name, ws_writer_t *inout_path);

// What "sourcesContent" holds for one of `map->files`, or nothing.
ws_bytes_t ws_source_map_text(const ws_source_map_t *map, const char *file);

// Fills the empty `inout_rows`. `positions` holds the strings that the map was read with.
WS_MUST_USE ws_status_t ws_source_map_rows(const ws_source_map_t *map, ws_body_t body,
                                           ws_positions_t *positions, ws_line_rows_t *inout_rows);

#endif
