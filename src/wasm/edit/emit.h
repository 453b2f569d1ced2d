// Encodes instructions.
#ifndef WS_WASM_EDIT_EMIT_H
#define WS_WASM_EDIT_EMIT_H

#include "base/writer.h"
#include "wasm/opcodes.h"
#include "wasm/types.h"

// An opcode, with its prefix if it has one.
static inline void ws_emit(ws_writer_t *code, ws_opcode_t opcode) {
  static const unsigned starts[] = {WS_SPACE_GC, WS_SPACE_MISC, WS_SPACE_VECTOR, WS_SPACE_ATOMIC};
  if (opcode < starts[0]) {
    ws_write_byte(code, (uint8_t)opcode);
    return;
  }
  unsigned space = WS_COUNT_OF(starts) - 1;
  while (opcode < starts[space]) space--;
  ws_write_byte(code, (uint8_t)(WS_FIRST_PREFIX + space));
  ws_write_uleb(code, opcode - starts[space]);
}

// For an opcode that takes an index, a label or a lane.
static inline void ws_emit_indexed(ws_writer_t *code, ws_opcode_t opcode, uint32_t index) {
  ws_emit(code, opcode);
  ws_write_uleb(code, index);
}

// A block, loop or if.
static inline void ws_emit_block(ws_writer_t *code, ws_opcode_t opcode, ws_type_code_t type) {
  ws_emit(code, opcode);
  ws_write_byte(code, (uint8_t)type);
}

static inline void ws_emit_i32(ws_writer_t *code, uint32_t value) {
  ws_emit(code, WS_OP_I32_CONST);
  ws_write_sleb(code, (int32_t)value);
}

static inline void ws_emit_i64(ws_writer_t *code, uint64_t value) {
  ws_emit(code, WS_OP_I64_CONST);
  ws_write_sleb(code, (int64_t)value);
}

// A load or store, with its natural alignment.
static inline void ws_emit_access(ws_writer_t *code, ws_opcode_t opcode, uint32_t memory,
                                  uint64_t offset) {
  int alignment_log2 = __builtin_ctz(ws_opcodes[opcode].natural_alignment);
  ws_emit(code, opcode);
  ws_write_byte(code, (uint8_t)(alignment_log2 | (memory ? WS_MEMARG_HAS_MEMORY : 0)));
  if (memory) ws_write_uleb(code, memory);
  ws_write_uleb(code, offset);
}

#endif
