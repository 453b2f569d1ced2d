// Reads all units at once, on all processors, for a caller that will ask about every function.
#ifndef WS_SYMBOLS_DWARF_WHOLE_H
#define WS_SYMBOLS_DWARF_WHOLE_H

#include "symbols/dwarf/dropped.h"

// Zeroed, it is empty.
typedef struct ws_whole_dwarf_t {
  WS_VECTOR(ws_line_table_t) lines;  // By function index, as ws_dwarf_rows would give them.
  ws_arena_t arena;
  bool has_finds;
  ws_dropped_finds_t finds;
} ws_whole_dwarf_t;

// It gives all or nothing: if a unit is split or damaged, or the limit on work is passed, the
// result stays empty, and reading one function after another finds what is wrong. So answers and
// messages never depend on the threads. Fails only when memory runs out.
WS_MUST_USE ws_status_t ws_whole_dwarf_read(ws_dwarf_t *dwarf, bool with_dropped,
                                            ws_whole_dwarf_t *inout_whole);
void ws_whole_dwarf_release(ws_whole_dwarf_t *whole);

#endif
