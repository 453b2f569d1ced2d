// Decodes function bodies and constant expressions. Nothing is allocated, and nothing validated
// beyond the encoding. Errors stay in the reader.
//
//   ws_read_locals(&reader);
//   for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) use(...);
//   return ws_reader_status(&reader);
#ifndef WS_WASM_INSTRUCTION_H
#define WS_WASM_INSTRUCTION_H

#include "wasm/opcodes.h"
#include "wasm/types.h"

// An atomic's ordering. One that both reads and writes has it in each half of the byte.
enum { WS_ORDERING_SEQCST, WS_ORDERING_ACQREL, WS_ORDERING_RELAXED, WS_ORDERING_MASK = 0x0f };

// Of the fields after `size`, only those that the opcode's ws_immediate_t names have a meaning.
typedef struct ws_instruction_t {
  ws_opcode_t opcode;
  uint32_t offset;
  uint32_t size;
  uint32_t index;
  uint32_t second;
  uint8_t alignment_log2;
  uint8_t lane;
  uint8_t ordering;  // The byte, which is zero if there is none.
  union {
    int64_t integer;
    uint64_t bits;
  };
  ws_value_type_t type;
  ws_value_type_t cast_type;
  ws_list_t list;
} ws_instruction_t;

typedef struct ws_local_group_t {
  uint32_t count;
  ws_value_type_t type;
} ws_local_group_t;

typedef struct ws_catch_t {
  uint32_t tag;    // Unless it catches all.
  uint32_t label;  // Counted from outside the try_table.
  bool catches_all;
  bool keeps_reference;
} ws_catch_t;

// The start of a body: groups, for ws_read_local_group. Together they hold under 2^32 locals.
ws_list_t ws_read_locals(ws_reader_t *reader);
static inline ws_local_group_t ws_read_local_group(ws_reader_t *reader) {
  uint32_t count = ws_read_u32(reader);
  const uint8_t *code = reader->at;
  if (code == reader->end || *code < WS_TYPE_V128 || *code > WS_TYPE_I32) {
    return (ws_local_group_t){count, ws_read_value_type(reader)};
  }
  return (ws_local_group_t){count, {.code = *reader->at++}};
}
ws_catch_t ws_read_catch(ws_reader_t *reader);
// Whether one of the clauses of a try_table branches to `label`.
bool ws_catches_at(ws_list_t clauses, uint32_t label);

// ws_read_instruction without its short cut.
bool ws_read_any_instruction(ws_reader_t *reader, ws_instruction_t *out_instruction);

// False at the end of the reader, or on an error.
static inline bool ws_read_instruction(ws_reader_t *reader, ws_instruction_t *out_instruction) {
  // Two instructions in three have no immediate or one small index. Taking both kinds through the
  // same code leaves the processor nothing to mispredict.
  if (ws_reader_remaining(reader) >= 2) {
    unsigned opcode = reader->at[0];
    unsigned next = reader->at[1];
    unsigned immediate = ws_opcodes[opcode].immediate;
    unsigned has_index = immediate != WS_IMMEDIATE_NONE;
    unsigned is_simple = immediate - WS_IMMEDIATE_NONE <= WS_IMMEDIATE_MEMORY - WS_IMMEDIATE_NONE;
    if (is_simple > (has_index & next >> 7)) {
      out_instruction->opcode = (ws_opcode_t)opcode;
      out_instruction->offset = (uint32_t)ws_reader_offset(reader);
      out_instruction->size = 1 + has_index;
      out_instruction->index = next;
      reader->at += 1 + has_index;
      return true;
    }
  }
  return ws_read_any_instruction(reader, out_instruction);
}

#endif
