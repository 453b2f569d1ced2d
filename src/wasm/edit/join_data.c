#include "wasm/edit/join_data.h"

#include <string.h>

#include "wasm/entries.h"
#include "wasm/instruction.h"
#include "wasm/module.h"

// The joined segment is at most so many times the size of the section.
enum { FEW_SEGMENTS = 1000, GROWTH_LIMIT = 16 };

static bool is_in_first_memory(ws_data_segment_t segment) {
  return segment.destination.is_active && segment.destination.index == 0;
}

// WS_NONE unless it is a constant.
static uint32_t address_of(ws_data_segment_t segment) {
  ws_reader_t *expression = &segment.destination.address;
  ws_instruction_t constant = {0};
  bool is_plain = ws_read_instruction(expression, &constant) &&
                  constant.opcode == WS_OP_I32_CONST && ws_reader_remaining(expression) == 1;
  return is_plain ? (uint32_t)constant.integer : WS_NONE;
}

// Where the first memory's data ends. 0 if that is unknown, or too far.
static size_t find_end(ws_reader_t reader, uint32_t count) {
  uint64_t limit = (uint64_t)ws_reader_remaining(&reader) * GROWTH_LIMIT, last_end = 0;
  for (; count > 0 && !reader.error; count--) {
    ws_data_segment_t segment = ws_read_data_segment(&reader);
    if (!is_in_first_memory(segment)) continue;
    uint64_t end = (uint64_t)address_of(segment) + segment.bytes.size;
    if (end > last_end) last_end = end;
  }
  bool fits = last_end <= limit && last_end <= INT32_MAX;
  return fits && !reader.error && !ws_reader_remaining(&reader) ? (size_t)last_end : 0;
}

// One for the first memory, and then the others. Gives how many that makes, or 0 if it fails.
static uint32_t write_segments(ws_reader_t reader, uint32_t count, ws_writer_t *output) {
  static const uint8_t head[] = {WS_DATA_IN_FIRST_MEMORY, 0x41, 0, 0x0b};  // At (i32.const 0).
  size_t size = find_end(reader, count);
  ws_write_bytes(output, (ws_bytes_t){head, sizeof head});
  ws_write_uleb(output, size);
  if (size == 0 || !ws_writer_reserve(output, size)) return 0;
  size_t image = output->size;
  memset(output->data + image, 0, size);
  output->size += size;
  uint32_t written = 1;
  for (; count > 0 && !output->failed; count--) {
    ws_reader_t before = reader;
    ws_data_segment_t segment = ws_read_data_segment(&reader);
    if (!is_in_first_memory(segment)) {
      size_t length = ws_reader_remaining(&before) - ws_reader_remaining(&reader);
      ws_write_bytes(output, ws_read_bytes(&before, length));
      written++;
    } else if (segment.bytes.size) {
      memcpy(output->data + image + address_of(segment), segment.bytes.data, segment.bytes.size);
    }
  }
  return written;
}

static bool join(const ws_module_t *module, ws_writer_t *output) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_DATA);
  uint32_t count = ws_read_count(&reader, 1);
  // Code can name a segment only where they are counted, and an imported memory may hold anything.
  if (count <= FEW_SEGMENTS || ws_module_section(module, WS_SECTION_DATA_COUNT) ||
      module->memories.count == 0 || module->memories.items[0].is_imported) {
    return false;
  }
  const ws_section_t *section = ws_module_section(module, WS_SECTION_DATA);
  ws_write_bytes(output, (ws_bytes_t){module->bytes.data, section->start + 1});
  size_t payload = output->size, end = section->offset + section->payload.size;
  count = write_segments(reader, count, output);
  ws_insert_uleb(output, payload, count);
  ws_insert_size(output, payload);
  ws_write_bytes(output, (ws_bytes_t){module->bytes.data + end, module->bytes.size - end});
  return count > 0 && !output->failed;
}

ws_bytes_t ws_join_data_segments(ws_bytes_t wasm, ws_writer_t *storage) {
  ws_module_t module;
  ws_status_t status = ws_module_read(wasm, &module);
  if (status) {
    wasmscope_status_destroy(status);
    return wasm;
  }
  bool is_joined = join(&module, storage);
  ws_module_release(&module);
  return is_joined ? ws_writer_bytes(storage) : wasm;
}
