// Encodes instructions, in a notation close to the text format:
//
//   EMIT(code, GET(SIZE), OP(I32_EQZ), RETURN_IF(I32(0)));
#ifndef WS_WASM_EDIT_EMIT_H
#define WS_WASM_EDIT_EMIT_H

#include <endian.h>

#include "base/writer.h"
#include "wasm/opcodes.h"
#include "wasm/types.h"

// Room at the end of a writer. Instructions go there without a check for each, and several times
// as fast, which counts for probes.
typedef struct ws_room_t {
  uint8_t *at;
} ws_room_t;

// With the bytes that a wide store spills over.
enum { WS_INSTRUCTION_ROOM = 24 };

// For at most `count` instructions. False if memory ran out, which the writer remembers.
static inline bool ws_open_room(ws_writer_t *code, size_t count, ws_room_t *out_room) {
  size_t size = count * WS_INSTRUCTION_ROOM;
  if (code->capacity - code->size < size && !ws_writer_reserve(code, size)) return false;
  out_room->at = code->data + code->size;
  return true;
}

static inline void ws_close_room(ws_writer_t *code, ws_room_t room) {
  code->size = (size_t)(room.at - code->data);
}

static inline void ws_encode_u32(ws_room_t *room, uint32_t value) {
  if (value >= 1U << 21) {
    for (; value >= 0x80; value >>= 7) *room->at++ = (uint8_t)(value | 0x80);
    *room->at++ = (uint8_t)value;
    return;
  }
  // Nearly all take at most three bytes, and one store.
  uint32_t has_second = value >= 1U << 7, has_third = value >= 1U << 14;
  uint32_t word = htole32((value & 0x7f) | has_second << 7 | (value << 1 & 0x7f00) |
                          has_third << 15 | (value << 2 & 0x7f0000));
  memcpy(room->at, &word, sizeof word);
  room->at += 1 + has_second + has_third;
}

// An opcode, with its prefix if it has one.
static inline void ws_encode(ws_room_t *room, ws_opcode_t opcode) {
  static const unsigned starts[] = {WS_SPACE_GC, WS_SPACE_MISC, WS_SPACE_VECTOR, WS_SPACE_ATOMIC};
  if (opcode < starts[0]) {
    *room->at++ = (uint8_t)opcode;
    return;
  }
  unsigned space = WS_COUNT_OF(starts) - 1;
  while (opcode < starts[space]) space--;
  *room->at++ = (uint8_t)(WS_FIRST_PREFIX + space);
  ws_encode_u32(room, opcode - starts[space]);
}

// For an opcode that takes an index, a label or a lane.
static inline void ws_encode_indexed(ws_room_t *room, ws_opcode_t opcode, uint32_t index) {
  ws_encode(room, opcode);
  ws_encode_u32(room, index);
}

static inline void ws_encode_constant(ws_room_t *room, ws_opcode_t opcode, int64_t value) {
  ws_encode(room, opcode);
  for (; value < -0x40 || value >= 0x40; value >>= 7) *room->at++ = (uint8_t)(value | 0x80);
  *room->at++ = (uint8_t)(value & 0x7f);
}

// A load or store, with its natural alignment.
static inline void ws_encode_access(ws_room_t *room, ws_opcode_t opcode, uint32_t memory,
                                    uint64_t offset) {
  int alignment_log2 = __builtin_ctz(ws_opcodes[opcode].natural_alignment);
  ws_encode(room, opcode);
  *room->at++ = (uint8_t)(alignment_log2 | (memory ? WS_MEMARG_HAS_MEMORY : 0));
  if (memory) ws_encode_u32(room, memory);
  for (; offset > UINT32_MAX; offset >>= 7) *room->at++ = (uint8_t)(offset | 0x80);
  ws_encode_u32(room, (uint32_t)offset);
}

// Appends at most `count` instructions to `writer`, as EMIT does, but through one room.
#define EMIT_AT_MOST(count, writer, ...)          \
  do {                                            \
    ws_room_t ws_room, *ws_output = &ws_room;     \
    if (ws_open_room(writer, count, ws_output)) { \
      __VA_ARGS__;                                \
      ws_close_room(writer, ws_room);             \
    }                                             \
  } while (0)
// That room, for a step that is a call.
#define ROOM ws_output

// The same four for a writer.
static inline void ws_emit(ws_writer_t *code, ws_opcode_t opcode) {
  EMIT_AT_MOST(1, code, ws_encode(ROOM, opcode));
}
static inline void ws_emit_indexed(ws_writer_t *code, ws_opcode_t opcode, uint32_t index) {
  EMIT_AT_MOST(1, code, ws_encode_indexed(ROOM, opcode, index));
}
static inline void ws_emit_constant(ws_writer_t *code, ws_opcode_t opcode, int64_t value) {
  EMIT_AT_MOST(1, code, ws_encode_constant(ROOM, opcode, value));
}
static inline void ws_emit_access(ws_writer_t *code, ws_opcode_t opcode, uint32_t memory,
                                  uint64_t offset) {
  EMIT_AT_MOST(1, code, ws_encode_access(ROOM, opcode, memory, offset));
}

// Appends its steps to a writer or a room. A step is one of the macros below, or any call that
// appends there.
#define EMIT(output, ...)                    \
  do {                                       \
    __typeof__(output) ws_output = (output); \
    __VA_ARGS__;                             \
  } while (0)

#define WS_STEP(for_room, for_writer, ...) \
  _Generic(ws_output, ws_room_t *          \
           : (for_room), ws_writer_t *     \
           : (for_writer))(ws_output, __VA_ARGS__)

#define OP(name) WS_STEP(ws_encode, ws_emit, WS_OP_##name)
#define WITH(name, index) \
  WS_STEP(ws_encode_indexed, ws_emit_indexed, WS_OP_##name, (uint32_t)(index))
#define ACCESS(name, memory, offset) \
  WS_STEP(ws_encode_access, ws_emit_access, WS_OP_##name, memory, offset)
#define I32(value) WS_STEP(ws_encode_constant, ws_emit_constant, WS_OP_I32_CONST, (int32_t)(value))
#define I64(value) WS_STEP(ws_encode_constant, ws_emit_constant, WS_OP_I64_CONST, (int64_t)(value))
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
