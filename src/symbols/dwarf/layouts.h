// How the entries of one unit are laid out, for stepping over them several times faster than libdw
// does. It knows only what is usual and sound, and leaves all else to libdw.
#ifndef WS_SYMBOLS_DWARF_LAYOUTS_H
#define WS_SYMBOLS_DWARF_LAYOUTS_H

#include "symbols/dwarf/image.h"

// Of the entries that have one abbreviation.
typedef struct ws_dwarf_layout_t {
  int tag;
  bool has_children;
  bool has_addresses;
  bool is_known;  // Its attributes can be stepped over.
  // It starts with a four-byte abstract origin, and has no name or declaration of its own.
  bool only_refers;
  uint32_t first_step;
} ws_dwarf_layout_t;

// Zeroed, it knows nothing.
typedef struct ws_dwarf_layouts_t {
  WS_VECTOR(ws_dwarf_layout_t) items;  // By code, from 1.
  WS_VECTOR(struct ws_dwarf_step_t) steps;
} ws_dwarf_layouts_t;

// Replaces the layouts by those of the unit of `root`. Fails only when memory runs out.
WS_MUST_USE ws_status_t ws_dwarf_layouts_read(const ws_dwarf_image_t *image, Dwarf_Die *root,
                                              ws_dwarf_layouts_t *inout_layouts);
void ws_dwarf_layouts_release(ws_dwarf_layouts_t *layouts);

// Reads the code with which an entry starts. NULL if its layout is unknown.
static inline const ws_dwarf_layout_t *ws_read_dwarf_layout(const ws_dwarf_layouts_t *layouts,
                                                            ws_reader_t *reader) {
  uint64_t index = ws_read_u64(reader) - 1;
  bool is_known = index < layouts->items.count && layouts->items.items[index].is_known;
  return is_known ? &layouts->items.items[index] : NULL;
}

// Passes the attributes that follow the code.
void ws_skip_dwarf_attributes(const ws_dwarf_layouts_t *layouts, const ws_dwarf_layout_t *layout,
                              ws_reader_t *reader);

#endif
