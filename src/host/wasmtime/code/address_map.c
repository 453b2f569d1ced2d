#include "host/wasmtime/code/address_map.h"

enum { WORD = 4, ENTRIES_PER_BLOCK = 128 };

static ws_reader_t reader_at(const ws_address_map_t *map, uint64_t position) {
  ws_reader_t reader = ws_reader_of(map->bytes, 0, NULL);
  ws_read_bytes(&reader, position);
  return reader;
}

static uint32_t word_at(const ws_address_map_t *map, uint64_t index) {
  ws_reader_t reader = reader_at(map, index * WORD);
  return (uint32_t)ws_read_fixed(&reader, WORD);
}

static uint32_t block_count(const ws_address_map_t *map) {
  return (uint32_t)(((uint64_t)map->entry_count + ENTRIES_PER_BLOCK - 1) / ENTRIES_PER_BLOCK);
}

static uint32_t first_text_offset(const ws_address_map_t *map, uint64_t block) {
  return word_at(map, map->layout == WS_MAP_TABLES ? 1 + block * ENTRIES_PER_BLOCK : 2 + 2 * block);
}

static ws_reader_t block_reader(const ws_address_map_t *map, uint64_t block) {
  return reader_at(map, (2 + 2 * (uint64_t)block_count(map)) * WORD + word_at(map, 3 + 2 * block));
}

ws_map_cursor_t ws_address_map_seek(const ws_address_map_t *map, uint32_t text_offset) {
  uint32_t low = 0;
  for (uint32_t high = block_count(map); high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    *(first_text_offset(map, middle) < text_offset ? &low : &high) = middle;
  }
  return (ws_map_cursor_t){.map = map, .next_entry = low * ENTRIES_PER_BLOCK};
}

static void read_block_entry(ws_map_cursor_t *cursor, uint32_t entry) {
  if (entry % ENTRIES_PER_BLOCK == 0) {
    cursor->text_offset = first_text_offset(cursor->map, entry / ENTRIES_PER_BLOCK);
    cursor->block = block_reader(cursor->map, entry / ENTRIES_PER_BLOCK);
    cursor->last_known_offset = WS_NONE;
  }
  uint64_t token = ws_read_u64(&cursor->block);
  cursor->text_offset += (uint32_t)(token >> 1);
  if (token & 1) {
    cursor->offset = WS_NONE;
  } else {
    cursor->offset = cursor->last_known_offset == WS_NONE
                         ? ws_read_u32(&cursor->block)
                         : cursor->last_known_offset + (uint32_t)ws_read_sleb(&cursor->block, 64);
    cursor->last_known_offset = cursor->offset;
  }
}

bool ws_address_map_next(ws_map_cursor_t *cursor) {
  const ws_address_map_t *map = cursor->map;
  if (cursor->next_entry >= map->entry_count) return false;
  uint32_t entry = cursor->next_entry++;
  if (map->layout == WS_MAP_BLOCKS) {
    read_block_entry(cursor, entry);
  } else {
    cursor->text_offset = word_at(map, 1 + (uint64_t)entry);
    cursor->offset = word_at(map, 1 + (uint64_t)map->entry_count + entry);
  }
  return !cursor->block.error;
}

static bool is_in_order(const ws_address_map_t *map, size_t text_size) {
  ws_map_cursor_t cursor = {.map = map};
  for (uint32_t previous = 0; ws_address_map_next(&cursor); previous = cursor.text_offset) {
    if (cursor.text_offset < previous || cursor.text_offset > text_size) return false;
  }
  return !cursor.block.error;
}

// Each block must start where the one before it ends, and the last one end with the section.
static bool blocks_fill_section(const ws_address_map_t *map) {
  uint64_t end = (2 + 2 * (uint64_t)block_count(map)) * WORD;
  if (end > map->bytes.size || word_at(map, 1) != block_count(map)) return false;
  for (ws_map_cursor_t cursor = {.map = map}; cursor.next_entry < map->entry_count;) {
    if (cursor.next_entry % ENTRIES_PER_BLOCK == 0) {
      ws_reader_t block = block_reader(map, cursor.next_entry / ENTRIES_PER_BLOCK);
      if (ws_reader_offset(&block) != end) return false;
    }
    if (!ws_address_map_next(&cursor)) return false;
    end = ws_reader_offset(&cursor.block);
  }
  return end == map->bytes.size;
}

ws_address_map_t ws_address_map_of(ws_bytes_t section, size_t text_size) {
  ws_address_map_t map = {.layout = WS_MAP_BLOCKS, .bytes = section};
  map.entry_count = word_at(&map, 0);
  if (blocks_fill_section(&map) && is_in_order(&map, text_size)) return map;
  map.layout = WS_MAP_TABLES;
  bool tables_fill_section = section.size == (1 + 2 * (uint64_t)map.entry_count) * WORD;
  if (tables_fill_section && is_in_order(&map, text_size)) return map;
  return (ws_address_map_t){.layout = WS_MAP_UNKNOWN};
}
