// The functions that the linker dropped. Their entries and lines stay in DWARF, without addresses.
#ifndef WS_SYMBOLS_DWARF_DROPPED_H
#define WS_SYMBOLS_DWARF_DROPPED_H

#include "symbols/dwarf/rows.h"

// Fills the empty `inout_dropped`, with rows in the arena of `positions`. It leaves out libraries,
// and each function of which a copy was kept or inlined into kept code. `undescribed` holds the
// interned names of the module's functions that have no entry, since those can be such copies.
WS_MUST_USE ws_status_t ws_dwarf_dropped(ws_dwarf_t *dwarf, ws_dwarf_names_t *names,
                                         ws_positions_t *positions, const ws_key_set_t *undescribed,
                                         ws_dropped_functions_t *inout_dropped);

#endif
