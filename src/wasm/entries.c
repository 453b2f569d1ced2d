#include "wasm/entries.h"

#include "wasm/instruction.h"

enum { IS_INACTIVE = 1, NAMES_TABLE = 2, HAS_EXPRESSIONS = 4, ALL_FLAGS = 7 };
enum { FUNCTION_HEAP_TYPE = 0x70 };

ws_table_head_t ws_read_table_head(ws_reader_t *reader) {
  static const ws_bytes_t mark = {(const uint8_t *)"\x40\x00", 2};
  ws_table_head_t head = {.has_value = ws_bytes_start_with(ws_reader_rest(reader), mark)};
  if (head.has_value) ws_read_bytes(reader, mark.size);
  head.type = ws_read_value_type(reader);
  head.limits_start = reader->at;
  head.limits = ws_read_limits(reader);
  return head;
}

ws_reader_t ws_read_expression(ws_reader_t *reader) {
  ws_reader_t start = *reader;
  for (ws_instruction_t instruction; ws_read_instruction(reader, &instruction);) {
    if (instruction.opcode != WS_OP_END) continue;
    return ws_read_part(&start, (size_t)(reader->at - start.at), reader->what);
  }
  ws_reader_fail(reader, "unexpected end");
  return *reader;
}

// Reads nothing unless a lone i32.const and its `end` come next, or an error.
static inline bool read_constant(ws_reader_t *reader, uint32_t *out_value) {
  const uint8_t *start = reader->at;
  if (ws_read_byte(reader) == WS_OP_I32_CONST) {
    *out_value = (uint32_t)ws_read_sleb(reader, 32);
    if (ws_read_byte(reader) == WS_OP_END) return true;
  }
  if (!reader->error) reader->at = start;
  return false;
}

// Go's linker makes 100,000 segments at constant addresses, so those are not decoded in general.
static inline ws_destination_t read_destination(ws_reader_t *reader, bool has_index) {
  uint32_t index = has_index ? ws_read_u32(reader) : 0, constant;
  const uint8_t *start = reader->at;
  size_t offset = ws_reader_offset(reader);
  if (!read_constant(reader, &constant)) {
    return (ws_destination_t){true, index, .address = ws_read_expression(reader)};
  }
  ws_reader_t address = {start, reader->at, start, offset, .what = reader->what};
  return (ws_destination_t){true, index, address, true, constant};
}

static uint32_t read_form(ws_reader_t *reader, uint32_t last) {
  size_t offset = ws_reader_offset(reader);
  uint32_t form = ws_read_u32(reader);
  if (form > last) ws_reader_fail_at(reader, offset, "unknown kind of segment");
  return form;
}

ws_element_head_t ws_read_element_head(ws_reader_t *reader) {
  uint32_t flags = read_form(reader, ALL_FLAGS);
  ws_element_head_t head = {.has_expressions = flags & HAS_EXPRESSIONS,
                            .type = {.code = WS_TYPE_REF_NULL, .heap = FUNCTION_HEAP_TYPE}};
  if (!(flags & IS_INACTIVE)) head.destination = read_destination(reader, flags & NAMES_TABLE);
  bool states_type = flags & (IS_INACTIVE | NAMES_TABLE);
  if (states_type && head.has_expressions) head.type = ws_read_value_type(reader);
  if (states_type && !head.has_expressions && ws_read_byte(reader) != 0) {
    ws_reader_fail_at(reader, ws_reader_offset(reader) - 1, "unknown kind of element");
  }
  head.count = ws_read_count(reader, 1);
  return head;
}

ws_data_segment_t ws_read_data_segment(ws_reader_t *reader) {
  uint32_t form = read_form(reader, WS_DATA_IN_GIVEN_MEMORY);
  if (form == WS_DATA_PASSIVE) return (ws_data_segment_t){.bytes = ws_read_sized(reader)};
  ws_destination_t destination = read_destination(reader, form == WS_DATA_IN_GIVEN_MEMORY);
  return (ws_data_segment_t){destination, ws_read_sized(reader)};
}
