// One function's rows, from its unit's lines and from the calls that were inlined into it.
#ifndef WS_SYMBOLS_DWARF_ROWS_H
#define WS_SYMBOLS_DWARF_ROWS_H

#include "symbols/dwarf/units.h"

// The readable names of entries, so that each is demangled once. Zeroed, it is empty.
typedef struct ws_dwarf_names_t {
  ws_key_set_t raw;  // Pointers into the image.
  WS_VECTOR(const char *) readable;
} ws_dwarf_names_t;

void ws_dwarf_names_release(ws_dwarf_names_t *names);

// Interned in `strings`, or NULL if the entry has no name.
WS_MUST_USE ws_status_t ws_dwarf_readable_name(ws_dwarf_t *dwarf, Dwarf_Die *entry,
                                               ws_dwarf_names_t *names, ws_strings_t *strings,
                                               const char **out_name);

// Fills the empty `inout_rows`. Every call with the same `names` must have the same `positions`.
WS_MUST_USE ws_status_t ws_dwarf_rows(ws_dwarf_t *dwarf, uint32_t function, ws_dwarf_names_t *names,
                                      ws_positions_t *positions, ws_line_rows_t *inout_rows);

#endif
