// Files and lines by offset, as DWARF line programs and source maps both give them.
#ifndef WS_SYMBOLS_SOURCE_ROWS_H
#define WS_SYMBOLS_SOURCE_ROWS_H

#include "symbols/position.h"

// Holds from `offset` in the module until the next row.
typedef struct ws_source_row_t {
  uint32_t offset;
  uint32_t file;  // An index into its owner's files, or WS_NONE where nothing is known.
  uint32_t line;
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
