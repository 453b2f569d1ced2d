#include "wasm/instruction.h"

enum { CATCH_REFERENCE = 1, CATCH_ALL = 2 };
enum { CAST_FROM_NULLABLE = 1, CAST_TO_NULLABLE = 2 };

static uint8_t read_flags(ws_reader_t *reader, unsigned known, const char *unknown) {
  uint8_t flags = ws_read_byte(reader);
  if (flags & ~known) ws_reader_fail_at(reader, ws_reader_offset(reader) - 1, unknown);
  return flags;
}

ws_list_t ws_read_locals(ws_reader_t *reader) {
  size_t offset = ws_reader_offset(reader);
  uint32_t count = ws_read_count(reader, 2);
  const uint8_t *first = reader->at;
  uint64_t total = 0;
  for (uint32_t i = 0; i < count && !reader->error; i++) total += ws_read_local_group(reader).count;
  if (total > UINT32_MAX) ws_reader_fail_at(reader, offset, "too many locals");
  return (ws_list_t){ws_reader_since(reader, first), count};
}

ws_catch_t ws_read_catch(ws_reader_t *reader) {
  uint8_t flags = read_flags(reader, CATCH_REFERENCE | CATCH_ALL, "unknown kind of catch clause");
  ws_catch_t clause = {.catches_all = flags & CATCH_ALL,
                       .keeps_reference = flags & CATCH_REFERENCE};
  if (!clause.catches_all) clause.tag = ws_read_u32(reader);
  clause.label = ws_read_u32(reader);
  return clause;
}

static ws_list_t read_catches(ws_reader_t *reader) {
  uint32_t count = ws_read_count(reader, 2);
  const uint8_t *first = reader->at;
  for (uint32_t i = 0; i < count && !reader->error; i++) ws_read_catch(reader);
  return (ws_list_t){ws_reader_since(reader, first), count};
}

static ws_list_t read_labels(ws_reader_t *reader) {
  uint32_t count = ws_read_count(reader, 1);
  const uint8_t *first = reader->at;
  // Go's tables are long, and nearly all their labels take one byte.
  enum { RUN = sizeof(uint64_t) };
  for (uint32_t left = count; left > 0 && !reader->error;) {
    uint64_t run = UINT64_MAX;
    if (left >= RUN && ws_reader_remaining(reader) >= RUN) memcpy(&run, reader->at, RUN);
    if (run & UINT64_C(0x8080808080808080)) {
      ws_read_u32(reader);
      left--;
    } else {
      reader->at += RUN;
      left -= RUN;
    }
  }
  return (ws_list_t){ws_reader_since(reader, first), count};
}

static uint8_t read_ordering(ws_reader_t *reader, ws_opcode_t opcode) {
  uint8_t byte = ws_read_byte(reader);
  unsigned ordering = byte & WS_ORDERING_MASK;
  unsigned of_write = opcode >= WS_OP_I32_ATOMIC_RMW_ADD ? ordering : 0;
  if (ordering > WS_ORDERING_RELAXED || byte >> 4 != of_write) {
    ws_reader_fail_at(reader, ws_reader_offset(reader) - 1, "unknown memory ordering");
  }
  return byte;
}

// NULL if the flags can be read.
static const char *memarg_fault(uint32_t flags, ws_opcode_t opcode) {
  if (flags >= 2 * WS_MEMARG_HAS_MEMORY) return "unknown kind of memarg";
  if (flags & WS_MEMARG_IN_ARRAY) return "a multibyte array access, which is not supported";
  bool is_atomic = (unsigned)opcode >= WS_SPACE_ATOMIC;
  if ((flags & WS_MEMARG_HAS_ORDERING) && !is_atomic) {
    return "a memory ordering on an access that is not atomic";
  }
  return NULL;
}

static void read_memarg(ws_reader_t *reader, ws_instruction_t *instruction) {
  size_t offset = ws_reader_offset(reader);
  uint32_t flags = ws_read_u32(reader);
  const char *fault = memarg_fault(flags, instruction->opcode);
  if (fault) ws_reader_fail_at(reader, offset, fault);
  instruction->alignment_log2 = (uint8_t)(flags & (WS_MEMARG_HAS_ORDERING - 1));
  instruction->index = flags & WS_MEMARG_HAS_MEMORY ? ws_read_u32(reader) : 0;
  instruction->ordering =
      flags & WS_MEMARG_HAS_ORDERING ? read_ordering(reader, instruction->opcode) : 0;
  instruction->bits = ws_read_u64(reader);
}

static void read_cast(ws_reader_t *reader, ws_instruction_t *instruction) {
  uint8_t flags = read_flags(reader, CAST_FROM_NULLABLE | CAST_TO_NULLABLE, "unknown kind of cast");
  instruction->index = ws_read_u32(reader);
  instruction->type = ws_read_heap_type(reader, flags & CAST_FROM_NULLABLE);
  instruction->cast_type = ws_read_heap_type(reader, flags & CAST_TO_NULLABLE);
}

static void read_immediate(ws_reader_t *reader, ws_instruction_t *instruction) {
  ws_immediate_t immediate = ws_opcodes[instruction->opcode].immediate;
  switch (immediate) {
    case WS_IMMEDIATE_UNKNOWN:
      ws_reader_fail_at(reader, instruction->offset, "unknown opcode");
      break;
    case WS_IMMEDIATE_NONE:
      break;
    case WS_IMMEDIATE_INDEX:
    case WS_IMMEDIATE_LABEL:
    case WS_IMMEDIATE_FUNCTION:
    case WS_IMMEDIATE_MEMORY:
      instruction->index = ws_read_u32(reader);
      break;
    case WS_IMMEDIATE_INDICES:
    case WS_IMMEDIATE_INDIRECT:
    case WS_IMMEDIATE_SEGMENT:
    case WS_IMMEDIATE_COPY:
      instruction->index = ws_read_u32(reader);
      instruction->second = ws_read_u32(reader);
      break;
    case WS_IMMEDIATE_BLOCK:
      instruction->type = ws_read_block_type(reader);
      break;
    case WS_IMMEDIATE_TRY_TABLE:
      instruction->type = ws_read_block_type(reader);
      instruction->list = read_catches(reader);
      break;
    case WS_IMMEDIATE_LABELS:
      instruction->list = read_labels(reader);
      instruction->index = ws_read_u32(reader);
      break;
    case WS_IMMEDIATE_TYPES:
      instruction->list = ws_read_value_types(reader);
      break;
    case WS_IMMEDIATE_HEAP_TYPE:
    case WS_IMMEDIATE_REF:
    case WS_IMMEDIATE_REF_NULL:
      instruction->type = ws_read_heap_type(reader, immediate != WS_IMMEDIATE_REF);
      break;
    case WS_IMMEDIATE_CAST:
      read_cast(reader, instruction);
      break;
    case WS_IMMEDIATE_MEMARG:
    case WS_IMMEDIATE_MEMARG_LANE:
      read_memarg(reader, instruction);
      if (immediate == WS_IMMEDIATE_MEMARG_LANE) instruction->lane = ws_read_byte(reader);
      break;
    case WS_IMMEDIATE_LANE:
      instruction->lane = ws_read_byte(reader);
      break;
    case WS_IMMEDIATE_I32:
    case WS_IMMEDIATE_I64:
      instruction->integer = ws_read_sleb(reader, immediate == WS_IMMEDIATE_I32 ? 32 : 64);
      break;
    case WS_IMMEDIATE_F32:
    case WS_IMMEDIATE_F64:
      instruction->bits = ws_read_fixed(reader, immediate == WS_IMMEDIATE_F32 ? 4 : 8);
      break;
    case WS_IMMEDIATE_V128:
    case WS_IMMEDIATE_SHUFFLE:
      instruction->list = (ws_list_t){ws_read_bytes(reader, WS_V128_SIZE), WS_V128_SIZE};
      break;
    case WS_IMMEDIATE_ORDERING:
      instruction->ordering = read_ordering(reader, instruction->opcode);
      break;
  }
}

// A code beyond its space gives the prefix, which is no opcode.
static ws_opcode_t read_opcode(ws_reader_t *reader) {
  static const uint32_t starts[] = {WS_SPACE_GC, WS_SPACE_MISC, WS_SPACE_VECTOR, WS_SPACE_ATOMIC,
                                    WS_OPCODE_LIMIT};
  uint8_t first = ws_read_byte(reader);
  size_t space = (size_t)first - WS_FIRST_PREFIX;
  if (space >= WS_COUNT_OF(starts) - 1) return (ws_opcode_t)first;
  uint32_t code = ws_read_u32(reader);
  return (ws_opcode_t)(code < starts[space + 1] - starts[space] ? starts[space] + code : first);
}

bool ws_read_any_instruction(ws_reader_t *reader, ws_instruction_t *out_instruction) {
  if (ws_reader_remaining(reader) == 0) return false;
  const uint8_t *first = reader->at;
  out_instruction->offset = (uint32_t)ws_reader_offset(reader);
  out_instruction->opcode = read_opcode(reader);
  read_immediate(reader, out_instruction);
  out_instruction->size = (uint32_t)(reader->at - first);
  return !reader->error;
}

bool ws_catches_at(ws_list_t clauses, uint32_t label) {
  ws_reader_t reader = ws_reader_of(clauses.bytes, 0, NULL);
  for (uint32_t i = 0; i < clauses.count; i++) {
    if (ws_read_catch(&reader).label == label) return true;
  }
  return false;
}
