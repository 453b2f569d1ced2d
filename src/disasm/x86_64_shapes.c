#include "disasm/x86_64_shapes.h"

#include <stdatomic.h>

enum { LONGEST_KEY = 5, SHAPE_BITS = 16, TABLE_BITS = 14 };

typedef union packed_t {
  ws_x86_shape_t shape;
  uint16_t bits;
} packed_t;

// A key is the first bytes behind a leading 1. No key starts another, so any that fits is right.
static _Atomic uint64_t keys_and_shapes[1 << TABLE_BITS];

static _Atomic uint64_t *entry_of(uint64_t key) {
  return &keys_and_shapes[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS)];
}

static ws_x86_shape_t shape_of(const ZydisDecodedInstruction *instruction) {
  ZydisInstructionCategory category = instruction->meta.category;
  bool has_target = instruction->raw.imm[0].is_relative;
  bool ends_flow = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET ||
                   instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
  return (ws_x86_shape_t){
      .size = instruction->length & 0xfU,
      .distance_size = (has_target ? instruction->raw.imm[0].size / 8U : 0) & 0x7U,
      .jumps = has_target &&
               (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR),
      .runs_on = !ends_flow && category != ZYDIS_CATEGORY_CALL,
      .ends_flow = ends_flow,
      .has_relative_address = instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE && !has_target};
}

// 3DNow! has its opcode last.
static size_t key_size_of(const ZydisDecodedInstruction *instruction) {
  if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW) return instruction->length;
  if (instruction->raw.disp.size) return instruction->raw.disp.offset;
  return instruction->raw.imm[0].size ? instruction->raw.imm[0].offset : instruction->length;
}

static ws_x86_shape_t decode(const ZydisDecoder *decoder, ws_bytes_t code) {
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(decoder, NULL, code.data, code.size, &instruction))) {
    return (ws_x86_shape_t){0};
  }
  packed_t packed = {shape_of(&instruction)};
  size_t key_size = key_size_of(&instruction);
  if (key_size > LONGEST_KEY) return packed.shape;
  uint64_t key = 1;
  for (size_t i = 0; i < key_size; i++) key = key << 8 | code.data[i];
  atomic_store_explicit(entry_of(key), key << SHAPE_BITS | packed.bits, memory_order_relaxed);
  return packed.shape;
}

ws_x86_shape_t ws_x86_shape_find(const ZydisDecoder *decoder, ws_bytes_t code) {
  uint64_t key = 1;
  for (size_t i = 0; i < LONGEST_KEY && i < code.size; i++) {
    key = key << 8 | code.data[i];
    uint64_t entry = atomic_load_explicit(entry_of(key), memory_order_relaxed);
    if (entry >> SHAPE_BITS != key) continue;
    ws_x86_shape_t shape = (packed_t){.bits = (uint16_t)entry}.shape;
    return shape.size <= code.size ? shape : (ws_x86_shape_t){0};
  }
  return decode(decoder, code);
}
