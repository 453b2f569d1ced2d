// Go knows a function by its place in the wasm table. Going through the element segment keeps the
// names right after an optimiser has reordered the functions.
#include "symbols/names.h"

#include "base/reader.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

enum {
  FIRST_TABLE_PLACE = 4096,
  WORD_SIZE = 8,
  // Before Go 1.25, an address in the table has these low bits for the block within a function.
  BLOCK_BITS = 16,
  // The linker leaves runs of zeros out of the data section, but they are never most of it.
  MEMORY_PER_DATA_BYTE = 16,
};

// The table's version, padding, the unit of addresses and the size of a word.
static const uint8_t signature[] = {0xf1, 0xff, 0xff, 0xff, 0, 0, 1, WORD_SIZE};

// The words that follow the signature. Offsets count from it.
enum { FUNCTION_COUNT = 0, NAMES_OFFSET = 3, FUNCTIONS_OFFSET = 7, HEADER_WORDS };

typedef WS_VECTOR(uint8_t) memory_t;
typedef WS_VECTOR(uint32_t) places_t;

// Go writes only active segments, at constant addresses. WS_NONE for any other.
static uint32_t start_of(ws_destination_t destination) {
  ws_instruction_t constant = {0};
  bool is_plain = destination.is_active && destination.index == 0 &&
                  ws_read_instruction(&destination.address, &constant) &&
                  constant.opcode == WS_OP_I32_CONST &&
                  ws_reader_remaining(&destination.address) == 1;
  return is_plain ? (uint32_t)constant.integer : WS_NONE;
}

// The function at each place of the table, from Go's first.
static ws_status_t read_places(const ws_module_t *module, places_t *places) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_ELEMENT);
  if (ws_read_u32(&reader) != 1) return WS_OK;
  ws_element_head_t head = ws_read_element_head(&reader);
  if (head.has_expressions || start_of(head.destination) != FIRST_TABLE_PLACE) return WS_OK;
  WS_TRY(WS_RESIZE(places, head.count));
  for (size_t i = 0; i < places->count; i++) places->items[i] = ws_read_u32(&reader);
  if (reader.error) places->count = 0;
  return WS_OK;
}

static ws_status_t read_memory(const ws_module_t *module, memory_t *memory) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_DATA);
  uint64_t limit = (uint64_t)ws_reader_remaining(&reader) * MEMORY_PER_DATA_BYTE;
  for (uint32_t count = ws_read_count(&reader, 1); count > 0; count--) {
    ws_data_segment_t segment = ws_read_data_segment(&reader);
    uint64_t start = start_of(segment.destination);
    ws_bytes_t bytes = segment.bytes;
    if (reader.error || start == WS_NONE || start + bytes.size > limit) {
      memory->count = 0;
      return WS_OK;
    }
    if (start + bytes.size > memory->count) WS_TRY(WS_RESIZE(memory, start + bytes.size));
    if (memory->items) memcpy(memory->items + start, bytes.data, bytes.size);
  }
  return WS_OK;
}

static ws_bytes_t bytes_from(ws_bytes_t bytes, uint64_t offset) {
  ws_reader_t reader = ws_reader_at(bytes, offset);
  return ws_reader_rest(&reader);
}

// Gives each place's name, or false. `budget` is in bytes, and keeps overlapping names cheap.
static bool read_table(ws_bytes_t table, ws_names_t *found, size_t *budget) {
  ws_reader_t reader = ws_reader_at(table, sizeof signature);
  uint64_t header[HEADER_WORDS];
  for (size_t i = 0; i < HEADER_WORDS; i++) header[i] = ws_read_fixed(&reader, WORD_SIZE);
  if (reader.error || header[FUNCTION_COUNT] != found->count) return false;
  ws_bytes_t texts = bytes_from(table, header[NAMES_OFFSET]);
  ws_bytes_t functions = bytes_from(table, header[FUNCTIONS_OFFSET]);
  reader = ws_reader_at(functions, 0);
  unsigned shift = 0;
  for (size_t i = 0; i < found->count; i++) {
    uint64_t address = ws_read_fixed(&reader, 4);
    if (i == 0 && address != FIRST_TABLE_PLACE) shift = BLOCK_BITS;
    if (address != (uint64_t)(FIRST_TABLE_PLACE + i) << shift) return false;
    ws_reader_t record = ws_reader_at(functions, ws_read_fixed(&reader, 4));
    if (ws_read_fixed(&record, 4) != address) return false;
    ws_bytes_t text = bytes_from(texts, ws_read_fixed(&record, 4));
    size_t size = strnlen((const char *)text.data, text.size < *budget ? text.size : *budget);
    if (record.error || size == text.size || size == *budget) return false;
    *budget -= size + 1;
    found->items[i] = (ws_bytes_t){text.data, size};
  }
  return true;
}

static bool find_table(const memory_t *memory, ws_names_t *found) {
  size_t budget = memory->count;
  for (size_t at = 0; at + sizeof signature <= memory->count; at += WORD_SIZE) {
    ws_bytes_t rest = {memory->items + at, memory->count - at};
    if (memcmp(rest.data, signature, sizeof signature) == 0 && read_table(rest, found, &budget)) {
      return true;
    }
  }
  return false;
}

static ws_status_t add_names(ws_names_t *names, const places_t *places, const memory_t *memory,
                             ws_names_t *found, ws_arena_t *arena) {
  WS_TRY(WS_RESIZE(found, places->count));
  if (!find_table(memory, found)) return WS_OK;
  for (size_t i = 0; i < places->count; i++) {
    uint32_t function = places->items[i];
    if (function >= names->count || names->items[function].size) continue;
    ws_bytes_t name = found->items[i];
    name.data = ws_arena_copy(arena, name.data, name.size);
    if (!name.data) return ws_out_of_memory();
    names->items[function] = name;
  }
  return WS_OK;
}

ws_status_t ws_names_add_go_table(ws_names_t *names, const ws_module_t *module, ws_arena_t *arena) {
  places_t places = {0};
  memory_t memory = {0};
  ws_names_t found = {0};
  ws_status_t status = read_places(module, &places);
  if (!status && places.count) status = read_memory(module, &memory);
  if (!status && memory.items) status = add_names(names, &places, &memory, &found, arena);
  WS_RELEASE(&places);
  WS_RELEASE(&memory);
  WS_RELEASE(&found);
  return status;
}
