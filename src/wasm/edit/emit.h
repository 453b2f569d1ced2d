// Encodes instructions, in a notation close to the text format:
//
//   EMIT(code, GET(SIZE), OP(I32_EQZ), RETURN_IF(I32(0)));
#ifndef WS_WASM_EDIT_EMIT_H
#define WS_WASM_EDIT_EMIT_H

#include <endian.h>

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
  uint64_t word;
  if (opcode > UINT8_MAX || index >= 1U << 28 || code->capacity - code->size < sizeof word) {
    ws_emit(code, opcode);
    ws_write_uleb(code, index);
    return;
  }
  // Probes are mostly made of these, so the usual case is one store.
  unsigned more = (unsigned)(index >= 1U << 7) + (index >= 1U << 14) + (index >= 1U << 21);
  word = (index & 0x7f) | (index << 1 & 0x7f00) | (index << 2 & 0x7f0000) |
         (index << 3 & 0x7f000000) | 0x808080U >> 8 * (3 - more);
  word = htole64(word << 8 | opcode);
  uint8_t *at = code->data + code->size;
  code->size += 2 + more;
  memcpy(at, &word, sizeof word);
}

static inline void ws_emit_constant(ws_writer_t *code, ws_opcode_t opcode, int64_t value) {
  ws_emit(code, opcode);
  if (value >= -0x40 && value < 0x40) {
    ws_write_byte(code, (uint8_t)(value & 0x7f));
  } else {
    ws_write_sleb(code, value);
  }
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

// Appends its steps to `writer`. A step is one of the macros below, or any call that appends there.
#define EMIT(writer, ...)              \
  do {                                 \
    ws_writer_t *ws_output = (writer); \
    __VA_ARGS__;                       \
  } while (0)

#define OP(name) ws_emit(ws_output, WS_OP_##name)
#define WITH(name, index) ws_emit_indexed(ws_output, WS_OP_##name, (uint32_t)(index))
#define ACCESS(name, memory, offset) ws_emit_access(ws_output, WS_OP_##name, memory, offset)
#define I32(value) ws_emit_constant(ws_output, WS_OP_I32_CONST, (int32_t)(value))
#define I64(value) ws_emit_constant(ws_output, WS_OP_I64_CONST, (int64_t)(value))
#define GET(local) WITH(LOCAL_GET, local)
#define SET(local) WITH(LOCAL_SET, local)
#define TEE(local) WITH(LOCAL_TEE, local)
#define CALL(function) WITH(CALL, function)
#define ADD_TO(local, amount) GET(local), amount, OP(I32_ADD), SET(local)
// Without parameters or results.
#define BLOCK WITH(BLOCK, WS_TYPE_EMPTY)
#define LOOP WITH(LOOP, WS_TYPE_EMPTY)
#define IF WITH(IF, WS_TYPE_EMPTY)
#define RETURN_IF(...) IF, __VA_ARGS__, OP(RETURN), OP(END)
// For a memory or a table whose addresses may have 64 bits. WIDEN makes an address of an i32.
#define ADDRESS_OP(is_64_bit, name) ((is_64_bit) ? OP(I64_##name) : OP(I32_##name))
#define WIDEN(is_64_bit) ((is_64_bit) ? OP(I64_EXTEND_I32_U) : (void)0)

#endif
