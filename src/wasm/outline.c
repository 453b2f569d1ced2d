#include "wasm/outline.h"

#include <endian.h>

enum { WORD_SIZE = 8, LONGEST_QUICK_INSTRUCTION = 5 };

// How to step over an instruction whose immediates are up to two short integers.
typedef struct shape_t {
  uint8_t integer_count;
  bool is_outlined;
  // The decoder is needed if one of these bits is set in the first two bytes.
  uint16_t unusual_bits;
} shape_t;

enum { ALWAYS_UNUSUAL = 0xffff, MEMORY_INDEX_BITS = 0xc000 };

static bool is_outlined(ws_opcode_t opcode) {
  return ws_opcodes[opcode].flow != WS_FLOW_CONTINUES || opcode == WS_OP_TABLE_SET ||
         opcode == WS_OP_TABLE_GROW || opcode == WS_OP_TABLE_FILL || opcode == WS_OP_TABLE_COPY ||
         opcode == WS_OP_TABLE_INIT;
}

static shape_t shape_of(ws_opcode_t opcode) {
  bool outlined = is_outlined(opcode);
  switch (ws_opcodes[opcode].immediate) {
    case WS_IMMEDIATE_NONE:
      return (shape_t){0, outlined, 0};
    case WS_IMMEDIATE_INDEX:
    case WS_IMMEDIATE_LABEL:
    case WS_IMMEDIATE_FUNCTION:
    case WS_IMMEDIATE_I32:
    case WS_IMMEDIATE_I64:
      return (shape_t){1, outlined, 0};
    case WS_IMMEDIATE_MEMARG:
      return (shape_t){2, outlined, MEMORY_INDEX_BITS};
    case WS_IMMEDIATE_BLOCK:
      // Leaves the empty type, and type 0.
      return (shape_t){1, outlined, 0xff00 & ~(WS_TYPE_EMPTY << 8)};
    default:
      return (shape_t){0, outlined, ALWAYS_UNUSUAL};
  }
}

// Steps over instructions of the usual shapes, with no branch that depends on which they are.
static uint32_t *skim(const shape_t *shapes, ws_reader_t *reader, uint32_t *found) {
  const uint8_t *at = reader->at;
  uint32_t offset = (uint32_t)ws_reader_offset(reader);
  for (const uint8_t *end = reader->end; end - at >= WORD_SIZE;) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word);
    shape_t shape = shapes[at[0]];
    // The last bytes of integers. The two top bits stand in for those beyond the word.
    uint64_t first = (~word & 0x0080808080808000) | 0xc000000000000000;
    uint64_t second = first & (first - 1);
    uint32_t sizes = 1 | ((uint32_t)__builtin_ctzll(first) / 8 + 1) << 8 |
                     ((uint32_t)__builtin_ctzll(second) / 8 + 1) << 16;
    uint32_t size = sizes >> (8 * shape.integer_count) & 0xff;
    if ((word & shape.unusual_bits) || size > LONGEST_QUICK_INSTRUCTION) break;
    *found = offset;
    found += shape.is_outlined;
    at += size;
    offset += size;
  }
  reader->at = at;
  return found;
}

static ws_status_t outline_body(ws_outline_t *outline, const shape_t *shapes, uint32_t defined) {
  ws_reader_t reader = ws_body_reader(outline->module, defined);
  WS_TRY(WS_RESERVE(&outline->offsets, outline->offsets.count + ws_reader_remaining(&reader) + 1));
  uint32_t *found = outline->offsets.items + outline->offsets.count;
  ws_read_locals(&reader);
  for (ws_instruction_t instruction;;) {
    found = skim(shapes, &reader, found);
    if (!ws_read_instruction(&reader, &instruction)) break;
    if (is_outlined(instruction.opcode)) *found++ = instruction.offset;
  }
  outline->offsets.count = (size_t)(found - outline->offsets.items);
  outline->starts.items[defined + 1] = (uint32_t)outline->offsets.count;
  return ws_body_status(outline->module, defined, &reader);
}

ws_status_t ws_outline_make(const ws_module_t *module, ws_outline_t *out_outline) {
  *out_outline = (ws_outline_t){.module = module};
  shape_t shapes[UINT8_MAX + 1];
  for (size_t i = 0; i < WS_COUNT_OF(shapes); i++) shapes[i] = shape_of((ws_opcode_t)i);
  WS_TRY(WS_RESIZE(&out_outline->starts, module->bodies.count + 1));
  for (uint32_t i = 0; i < module->bodies.count; i++) WS_TRY(outline_body(out_outline, shapes, i));
  return WS_OK;
}

void ws_outline_release(ws_outline_t *outline) {
  WS_RELEASE(&outline->offsets);
  WS_RELEASE(&outline->starts);
}

ws_reader_t ws_body_reader(const ws_module_t *module, uint32_t defined) {
  ws_body_t body = module->bodies.items[defined];
  return ws_reader_of((ws_bytes_t){module->bytes.data + body.offset, body.size}, body.offset, NULL);
}

ws_status_t ws_body_status(const ws_module_t *module, uint32_t defined, const ws_reader_t *reader) {
  if (!reader->error) return WS_OK;
  return ws_error("function %u, offset 0x%zx: %s", module->imported_function_count + defined,
                  reader->error_offset, reader->error);
}
