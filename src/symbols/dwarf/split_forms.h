// The values of a split unit, most of which are indices into its image's tables.
#ifndef WS_SYMBOLS_DWARF_SPLIT_FORMS_H
#define WS_SYMBOLS_DWARF_SPLIT_FORMS_H

#include "symbols/dwarf/image.h"

// An offset into a section, unchecked, which libdw gives only for the sections that it has. It
// also takes a skeleton's entry. 0 if there is none.
uint64_t ws_split_offset(const ws_dwarf_image_t *image, Dwarf_Die *entry, unsigned name,
                         uint8_t offset_size);

// NULL if it is no string, or is damaged.
const char *ws_split_string(const ws_dwarf_image_t *image, Dwarf_Attribute *attribute);

// False if the entry has no such attribute, or it is no address.
bool ws_split_address(const ws_dwarf_image_t *image, Dwarf_Die *entry, unsigned name,
                      uint64_t *out_address);

// An entry's DW_AT_ranges. Damage is the reader's error.
typedef struct ws_split_list_t {
  const ws_split_tables_t *tables;
  ws_reader_t reader;
  uint64_t base;
} ws_split_list_t;

ws_split_list_t ws_split_list_of(const ws_dwarf_image_t *image, Dwarf_Die *entry);

// False at the end. An item that only sets the base gives an empty range.
bool ws_split_list_next(ws_split_list_t *list, uint64_t *out_low, uint64_t *out_high);

#endif
