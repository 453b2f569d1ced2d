// Reading DWARF's tree of entries through libdw.
#ifndef WS_SYMBOLS_DWARF_ENTRIES_H
#define WS_SYMBOLS_DWARF_ENTRIES_H

#include "symbols/dwarf/layouts.h"

// Visits what lies below one entry in the order of the file, reading each entry once. It starts
// with that entry, the image and the end of the unit.
typedef struct ws_dwarf_walk_t {
  Dwarf_Die entry;
  int tag;
  uint32_t depth;  // 0 at the root.
  bool done;
  ws_dwarf_image_t *image;
  uint64_t unit_end;                  // In .debug_info.
  const ws_dwarf_layouts_t *layouts;  // May be NULL.
  // Only with layouts, or else 0: the offset in the unit of the entry's abstract origin, if that
  // alone gives its name and declaration.
  uint32_t origin;
  bool lacks_addresses;  // Also only with layouts.
} ws_dwarf_walk_t;

// Moves to the next entry, or sets `done`.
WS_MUST_USE ws_status_t ws_dwarf_walk_next(ws_dwarf_walk_t *walk);

typedef struct ws_dwarf_ranges_t {
  WS_VECTOR(ws_code_range_t) placed;
  size_t impossible_count;
  uint64_t last_impossible_start;  // The highest that is also a function's start, as an offset.
} ws_dwarf_ranges_t;

// Replaces the ranges with those of `entry`.
WS_MUST_USE ws_status_t ws_dwarf_ranges(ws_dwarf_image_t *image, Dwarf_Die *entry,
                                        ws_dwarf_ranges_t *inout_ranges);

// The linkage name of a function or of an inlined call, else its plain name, else NULL.
const char *ws_dwarf_name(const ws_dwarf_image_t *image, Dwarf_Die *entry);

// Of an entry with one range. False if it has no start; without an end, that is the start too.
bool ws_dwarf_bounds(const ws_dwarf_image_t *image, Dwarf_Die *entry, uint64_t *out_low,
                     uint64_t *out_high);

// `absent` if the entry has no such number.
uint64_t ws_dwarf_number(Dwarf_Die *entry, unsigned attribute, uint64_t absent);

// Where a function is declared. False if that is unknown, or told by another unit's list of files.
bool ws_dwarf_declaration(Dwarf_Die *entry, uint64_t *out_file, uint64_t *out_line);

#endif
