// Where the instructions are that steer control, change a table or refer to a function. Finding
// them decodes every body once, so that later passes can skip the rest: four instructions in five.
#ifndef WS_WASM_FLOW_OUTLINE_H
#define WS_WASM_FLOW_OUTLINE_H

#include "wasm/body.h"
#include "wasm/instruction.h"

typedef struct ws_outline_t {
  const ws_module_t *module;
  WS_VECTOR(uint32_t) offsets;
  WS_VECTOR(uint32_t) starts;  // In `offsets`, for each body and one past the last.
} ws_outline_t;

// `module` must outlive the outline. Release the outline also after a failure. It checks the code's
// indices as wasm/check/indices.h says.
WS_MUST_USE ws_status_t ws_outline_make(const ws_module_t *module, ws_outline_t *out_outline);
void ws_outline_release(ws_outline_t *outline);

// Decodes an instruction of the outline, through the reader of its body.
static inline void ws_read_outlined(ws_reader_t *reader, uint32_t offset,
                                    ws_instruction_t *out_instruction) {
  const uint8_t *first = reader->start + (offset - reader->start_offset);
  out_instruction->opcode = first[0];
  out_instruction->offset = offset;
  reader->at = first + 1;
  // It has been decoded before, so the most common forms need no checks.
  unsigned immediate = ws_opcodes[first[0]].immediate;
  if (immediate == WS_IMMEDIATE_LABEL || immediate == WS_IMMEDIATE_FUNCTION) {
    out_instruction->index = ws_read_u32(reader);
  } else if (immediate == WS_IMMEDIATE_BLOCK && first[1] == WS_TYPE_EMPTY) {
    out_instruction->type.code = ws_read_byte(reader);
  } else if (immediate != WS_IMMEDIATE_NONE) {
    reader->at = first;
    ws_read_any_instruction(reader, out_instruction);
  }
  out_instruction->size = (uint32_t)(reader->at - first);
}

#endif
