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

typedef WS_VECTOR(ws_dwarf_unit_t) ws_dwarf_units_t;
typedef WS_VECTOR(ws_dwarf_function_t) ws_dwarf_functions_t;

typedef struct ws_dwarf_t {
  ws_dwarf_image_t image;
  ws_positions_t *positions;  // Holds all rows' positions,
  ws_strings_t *strings;      // and this their text.
  // So that each name is demangled once: pointers into the image or, with layouts, origins.
  ws_key_set_t name_keys;
  WS_VECTOR(const char *) readable_names;
  ws_dwarf_units_t units;
  ws_dwarf_functions_t functions;  // By function index.
  bool describes_code;
  ws_split_files_t *split_files;  // Borrowed. Without them, split units give only lines.
  ws_dwarf_ranges_t ranges;       // Scratch space.
  // Only for one of the threads of whole.h.
  struct ws_dwarf_t *whole;           // Its names are shared, under the lock of `strings`.
  const ws_dwarf_layouts_t *layouts;  // Of the unit that is being read.
} ws_dwarf_t;

// `debug` must have a .debug_info section. After a failure the units before the damage are still
// usable, and the caller closes `out_dwarf` in either case.
WS_MUST_USE ws_status_t ws_dwarf_open(const ws_module_t *code, const ws_module_t *debug,
                                      ws_positions_t *positions, ws_dwarf_t *out_dwarf);
// Accepts a zeroed one.
void ws_dwarf_close(ws_dwarf_t *dwarf);
void ws_dwarf_unit_release(ws_dwarf_unit_t *unit);
void ws_dwarf_forget_names(ws_dwarf_t *dwarf);
// Sets `header`, which stays zeroed for a unit without lines.
WS_MUST_USE ws_status_t ws_dwarf_read_line_header(ws_dwarf_image_t *image, ws_dwarf_unit_t *unit);
// Sets `entries` and `entries_read`, without looking for the functions' entries.
void ws_dwarf_start_entries(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit);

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

// Of the walk's entry. Interned, or NULL if that has no name.
WS_MUST_USE ws_status_t ws_dwarf_readable_name(ws_dwarf_t *dwarf, ws_dwarf_walk_t *walk,
                                               const char **out_name);

// Fills the empty `inout_rows`, from the unit's lines and the calls inlined into the function.
WS_MUST_USE ws_status_t ws_dwarf_rows(ws_dwarf_t *dwarf, uint32_t function,
                                      ws_line_rows_t *inout_rows);

#endif
