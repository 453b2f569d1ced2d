// The section .wasmtime.addrmap, which says from which wasm instruction each piece of machine code
// came. It has no version of its own, so its layout is told from its contents.
#ifndef WS_HOST_WASMTIME_CODE_ADDRESS_MAP_H
#define WS_HOST_WASMTIME_CODE_ADDRESS_MAP_H

#include "base/reader.h"

typedef enum ws_map_layout_t {
  WS_MAP_ABSENT,
  WS_MAP_UNKNOWN,
  WS_MAP_TABLES,  // Up to Wasmtime 46: a count, the offsets in the text, then those in the file.
  WS_MAP_BLOCKS,  // From 47: two counts, a header for each block, then the entries as differences.
} ws_map_layout_t;

// Zeroed, it is absent. Unless its layout is known, it has no entries.
typedef struct ws_address_map_t {
  ws_map_layout_t layout;
  ws_bytes_t bytes;
  uint32_t entry_count;
} ws_address_map_t;

// A layout is taken only if it explains every byte, with entries in order and within the text.
ws_address_map_t ws_address_map_of(ws_bytes_t section, size_t text_size);

typedef struct ws_map_cursor_t {
  uint32_t text_offset;  // These two are the current entry, which holds until the next one.
  uint32_t offset;       // In the file of the module or the component, or WS_NONE.
  const ws_address_map_t *map;
  uint32_t next_entry;
  ws_reader_t block;
  uint32_t last_known_offset;  // In this block, or WS_NONE.
} ws_map_cursor_t;

// Stands a little before the first entry at or after `text_offset`.
ws_map_cursor_t ws_address_map_seek(const ws_address_map_t *map, uint32_t text_offset);

// False after the last entry.
bool ws_address_map_next(ws_map_cursor_t *cursor);

#endif
