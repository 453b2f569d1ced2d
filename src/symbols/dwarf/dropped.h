// The functions that the linker dropped. Their entries and lines stay in DWARF, without addresses.
#ifndef WS_SYMBOLS_DWARF_DROPPED_H
#define WS_SYMBOLS_DWARF_DROPPED_H

#include "symbols/dwarf/units.h"

// What some units say about them. Zeroed, it is empty. It points only to the images and to interned
// text, so it outlasts the reading of those units.
typedef struct ws_dropped_finds_t {
  ws_key_set_t known;  // The identities of what was kept, and then of what was listed.
  WS_VECTOR(struct ws_dropped_copy_t) copies;
  WS_VECTOR(struct ws_dropped_line_t) lines;
  ws_key_set_t stated_files;
  WS_VECTOR(struct ws_dropped_file_t) files;  // For each of those.
} ws_dropped_finds_t;

WS_MUST_USE ws_status_t ws_dropped_read_unit(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit,
                                             ws_dropped_finds_t *inout_finds);
WS_MUST_USE ws_status_t ws_dropped_finds_add(ws_dropped_finds_t *sum,
                                             const ws_dropped_finds_t *finds);
void ws_dropped_finds_release(ws_dropped_finds_t *finds);

// Fills the empty `inout_dropped` from the finds of all units, which it uses up. It leaves out
// libraries, and each function of which a copy was kept or inlined into kept code. `undescribed`
// has the interned names of the module's functions without an entry, which can be such copies.
WS_MUST_USE ws_status_t ws_dropped_list(ws_dwarf_t *dwarf, ws_dropped_finds_t *finds,
                                        const ws_key_set_t *undescribed,
                                        ws_dropped_functions_t *inout_dropped);

#endif
