// Places in source code, and the tables that lead to them from code offsets.
#ifndef WS_SYMBOLS_POSITION_H
#define WS_SYMBOLS_POSITION_H

#include "base/text.h"

// Of the frames in an inline chain.
enum { WS_CHAIN_LIMIT = 1024 };

// The innermost frame of an inline chain. Positions are interned: equal ones are one pointer.
typedef struct ws_position_t {
  const char *file;      // NULL if unknown.
  const char *function;  // Demangled. NULL where only the wasm function is known.
  // The call that was inlined; NULL in the function that was compiled.
  const struct ws_position_t *inlined_at;
  uint32_t line;  // 0 where the compiler gave the code no line.
  uint32_t id;    // Counts from 0 within its set; `inlined_at` has a lower one.
} ws_position_t;

// These three accept NULL.

static inline bool ws_has_line(const ws_position_t *position) {
  return position && position->file && position->line;
}

// The place in the function that was compiled.
static inline const ws_position_t *ws_outermost_position(const ws_position_t *position) {
  while (position && position->inlined_at) position = position->inlined_at;
  return position;
}

// What the source calls the innermost function. `compiled` is the wasm function's name.
static inline const char *ws_source_name(const ws_position_t *position, const char *compiled) {
  if (position && position->function) return position->function;
  return position && position->inlined_at ? "[unnamed]" : compiled;
}

// A set of positions and of their strings. Zeroed, it is empty.
typedef struct ws_positions_t {
  ws_strings_t strings;
  ws_arena_t arena;
  WS_VECTOR(const ws_position_t *) all;
  WS_VECTOR(struct ws_position_links_t) links;  // By id.
  ws_index_t index;
} ws_positions_t;

// The strings of `position` must be interned in `positions->strings`, and its `inlined_at` in
// `positions`. Its id is ignored.
WS_MUST_USE ws_status_t ws_positions_intern(ws_positions_t *positions, ws_position_t position,
                                            const ws_position_t **out_position);
void ws_positions_release(ws_positions_t *positions);

// Which instructions of a row are known to be of its line. Binaryen moves the instruction at which
// a row starts, and whatever it puts behind that one only inherits the line. Recordings store these
// numbers.
typedef enum ws_row_reach_t { WS_REACHES_ALL, WS_REACHES_FIRST, WS_REACHES_NONE } ws_row_reach_t;

// Holds from `offset` in the module until the next row.
typedef struct ws_line_row_t {
  uint32_t offset;
  ws_row_reach_t reach;
  const ws_position_t *position;  // NULL where nothing is known.
} ws_line_row_t;

// One function's rows, by rising offset. Borrowed.
typedef struct ws_line_table_t {
  const ws_line_row_t *rows;
  size_t count;
} ws_line_table_t;

// A function that was compiled, but of which the module has no copy.
typedef struct ws_dropped_function_t {
  const char *raw_name;
  // Never empty. Every row has a line and the readable name, and the first is where the function
  // starts. Offsets mean nothing.
  ws_line_table_t lines;
  bool lacks_lines;  // Only the first is known, as after wasm-opt.
} ws_dropped_function_t;

// The name of one that has only rows in a line table. It may be a copy of a function that was kept.
#define WS_UNNAMED_FUNCTION "[unnamed]"

typedef WS_VECTOR(ws_dropped_function_t) ws_dropped_functions_t;

// NULL where nothing is known.
const ws_position_t *ws_line_table_find(ws_line_table_t table, uint32_t offset);

// A row as DWARF line programs and source maps both give it.
typedef struct ws_source_row_t {
  uint32_t offset;
  uint32_t file;  // An index into its owner's files, or WS_NONE where nothing is known.
  uint32_t line;
  bool is_moved;  // As for WS_REACHES_FIRST.
} ws_source_row_t;

typedef WS_VECTOR(ws_source_row_t) ws_source_rows_t;
typedef WS_VECTOR(ws_line_row_t) ws_line_rows_t;

// How many of the rows, which rise, start before `offset`.
size_t ws_source_rows_before(const ws_source_rows_t *rows, uint32_t offset);

// Interns `position` and adds a row for it, unless it continues the last one. A row at the last
// one's offset replaces it. A position with neither file nor function stands for nothing known.
WS_MUST_USE ws_status_t ws_line_rows_add(ws_line_rows_t *rows, ws_positions_t *positions,
                                         uint32_t offset, ws_position_t position);

#endif
