#include "instrument/split/segment.h"

#include "wasm/instruction.h"

enum { IN_FIRST_MEMORY, PASSIVE, IN_ANY_MEMORY };

static ws_bytes_t read_expression(ws_reader_t *reader) {
  const uint8_t *first = reader->at;
  for (ws_instruction_t instruction; ws_read_instruction(reader, &instruction);) {
    if (instruction.opcode == WS_OP_END) return (ws_bytes_t){first, (size_t)(reader->at - first)};
  }
  ws_reader_fail(reader, "unexpected end");
  return (ws_bytes_t){0};
}

static ws_segment_t read_segment(ws_reader_t *reader, size_t memory_count) {
  ws_segment_t segment = {.memory = WS_NONE};
  uint32_t kind = ws_read_u32(reader);
  if (kind > IN_ANY_MEMORY) ws_reader_fail(reader, "unknown kind of segment");
  if (kind != PASSIVE) {
    segment.memory = kind == IN_ANY_MEMORY ? ws_read_u32(reader) : 0;
    if (segment.memory >= memory_count) ws_reader_fail(reader, "unknown memory");
    segment.address = read_expression(reader);
  }
  segment.bytes = ws_read_sized(reader);
  return segment;
}

ws_status_t ws_read_segments(const ws_module_t *module, ws_segments_t *inout_segments) {
  const ws_section_t *section = ws_module_section(module, WS_SECTION_DATA);
  if (!section) return WS_OK;
  ws_reader_t reader = ws_reader_of(section->payload, section->offset, "data section");
  for (uint32_t count = ws_read_count(&reader, 2); count > 0 && !reader.error; count--) {
    WS_TRY(WS_PUSH(inout_segments, read_segment(&reader, module->memories.count)));
  }
  if (ws_reader_remaining(&reader)) ws_reader_fail(&reader, "bytes after the last segment");
  return ws_reader_status(&reader);
}

void ws_write_segment(ws_writer_t *writer, ws_segment_t segment) {
  if (segment.memory == WS_NONE) {
    ws_write_uleb(writer, PASSIVE);
  } else if (segment.memory == 0) {
    ws_write_uleb(writer, IN_FIRST_MEMORY);
  } else {
    ws_write_uleb(writer, IN_ANY_MEMORY);
    ws_write_uleb(writer, segment.memory);
  }
  ws_write_bytes(writer, segment.address);
  ws_write_sized(writer, segment.bytes);
}
