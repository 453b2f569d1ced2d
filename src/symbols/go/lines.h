// Source lines and inlined calls from Go's table.
//
// That has one position for each pc, which is that of the pc's last instruction. So calls and
// branches have their own lines, as in Go's stack traces, and the code that runs straight into one
// has its line too. Where that code may be of several inlined functions, it counts as the one that
// calls them all. After an optimiser has changed the blocks, only calls have lines.
#ifndef WS_SYMBOLS_GO_LINES_H
#define WS_SYMBOLS_GO_LINES_H

#include "symbols/clues.h"
#include "symbols/go/code.h"
#include "symbols/position.h"

// Set the first two fields, which are borrowed, and leave the rest zero.
typedef struct ws_go_lines_t {
  const ws_go_table_t *table;
  ws_positions_t *positions;
  ws_key_set_t text_starts;
  WS_VECTOR(const char *) texts;  // By the ids of those.
  size_t text_size;               // Of all, which is at most that of the table's memory.
  bool has_clues;
  ws_clues_t clues;
  // Working memory.
  ws_go_code_t code;
  WS_VECTOR(int32_t) series;
  WS_VECTOR(struct ws_go_point_t) points;
} ws_go_lines_t;

// Fills the empty `inout_rows`, unless the table lacks the function. What is damaged gives fewer
// lines, so this fails only when memory runs out.
WS_MUST_USE ws_status_t ws_go_rows(ws_go_lines_t *lines, uint32_t function,
                                   ws_line_rows_t *inout_rows);
// As ws_symbols_clues.
WS_MUST_USE ws_status_t ws_go_clues(ws_go_lines_t *lines, const char *file,
                                    const ws_file_clues_t **out_clues);
void ws_go_lines_release(ws_go_lines_t *lines);

#endif
