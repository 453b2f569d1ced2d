// The columns and checksums of the line tables, which nothing else needs.
#ifndef WS_SYMBOLS_DWARF_CLUES_H
#define WS_SYMBOLS_DWARF_CLUES_H

#include "symbols/dwarf/units.h"

// Which units have given theirs. Zeroed, none has.
typedef struct ws_clue_units_t {
  WS_VECTOR(bool) is_read;
  bool are_all_read;
  uint64_t steps_left;  // Its own, so that looking for clues never costs a line.
} ws_clue_units_t;

// Adds those of a function's unit, or with WS_NONE of every unit. A damaged unit has fewer, so this
// fails only when memory runs out.
WS_MUST_USE ws_status_t ws_dwarf_add_clues(const ws_dwarf_t *dwarf, uint32_t function,
                                           ws_clue_units_t *units, ws_clues_t *clues);

#endif
