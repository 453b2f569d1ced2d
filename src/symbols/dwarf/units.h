// Which unit and entry describe each function. Opening reads only the units' own entries; the rest
// of a unit is read when one of its functions is asked for.
#ifndef WS_SYMBOLS_DWARF_UNITS_H
#define WS_SYMBOLS_DWARF_UNITS_H

#include "symbols/dwarf/entries.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/split.h"

typedef struct ws_dwarf_unit_t {
  Dwarf_Die root;
  uint64_t end;  // In .debug_info.
  // At the root of its entries, once they are read. A split unit's are in an image of its own.
  ws_dwarf_walk_t entries;
  bool entries_read;
  bool lines_read;
  bool damaged;
  ws_line_header_t header;
  ws_source_rows_t rows;
  ws_source_rows_t dropped_rows;  // See ws_line_program_run.
} ws_dwarf_unit_t;

typedef struct ws_dwarf_function_t {
  uint32_t unit_plus_one;
  uint32_t entry;  // Its offset in the image of its unit's entries, or 0.
} ws_dwarf_function_t;

typedef struct ws_dwarf_t {
  ws_dwarf_image_t image;
  ws_positions_t *positions;  // Holds all rows' positions and text.
  ws_key_set_t raw_names;     // Pointers into the image, so that each is demangled once.
  WS_VECTOR(const char *) readable_names;
  WS_VECTOR(ws_dwarf_unit_t) units;
  WS_VECTOR(ws_dwarf_function_t) functions;  // By function index.
  bool describes_code;
  ws_split_files_t *split_files;  // Borrowed. Without them, split units give only lines.
  ws_dwarf_ranges_t ranges;       // Scratch space.
} ws_dwarf_t;

// `debug` must have a .debug_info section. After a failure the units before the damage are still
// usable, and the caller closes `out_dwarf` in either case.
WS_MUST_USE ws_status_t ws_dwarf_open(const ws_module_t *code, const ws_module_t *debug,
                                      ws_positions_t *positions, ws_dwarf_t *out_dwarf);
// Accepts a zeroed one.
void ws_dwarf_close(ws_dwarf_t *dwarf);

// Each of these fails once for a damaged unit, and from then on knows nothing of its functions.

// `out_entry->addr` is NULL if the function has no entry.
WS_MUST_USE ws_status_t ws_dwarf_entry(ws_dwarf_t *dwarf, uint32_t function, Dwarf_Die *out_entry);
// As ws_dwarf_name.
WS_MUST_USE ws_status_t ws_dwarf_function_name(ws_dwarf_t *dwarf, uint32_t function,
                                               const char **out_name);
WS_MUST_USE ws_status_t ws_dwarf_read_entries(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit);
WS_MUST_USE ws_status_t ws_dwarf_read_lines(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit);
// The function's unit with its lines read, or NULL.
WS_MUST_USE ws_status_t ws_dwarf_unit(ws_dwarf_t *dwarf, uint32_t function,
                                      ws_dwarf_unit_t **out_unit);

// Interned, or NULL if the entry has no name.
WS_MUST_USE ws_status_t ws_dwarf_readable_name(ws_dwarf_t *dwarf, const ws_dwarf_unit_t *unit,
                                               Dwarf_Die *entry, const char **out_name);

// Fills the empty `inout_rows`, from the unit's lines and the calls inlined into the function.
WS_MUST_USE ws_status_t ws_dwarf_rows(ws_dwarf_t *dwarf, uint32_t function,
                                      ws_line_rows_t *inout_rows);

// Fills the empty `inout_dropped` with the functions that the linker dropped. It leaves out
// libraries, and each function of which a copy was kept or inlined into kept code. `undescribed`
// has the interned names of the module's functions without an entry, which can be such copies.
WS_MUST_USE ws_status_t ws_dwarf_dropped(ws_dwarf_t *dwarf, const ws_key_set_t *undescribed,
                                         ws_dropped_functions_t *inout_dropped);

#endif
