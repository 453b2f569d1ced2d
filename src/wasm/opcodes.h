// What is known about each opcode. All of it comes from the one table, opcodes.def.
#ifndef WS_WASM_OPCODES_H
#define WS_WASM_OPCODES_H

#include <stdint.h>

// Each prefix byte has a run of opcode numbers, starting here. An opcode without a prefix is its
// own byte. The numbers after those may change, so they are never stored.
enum {
  WS_SPACE_CORE = 0,
  WS_SPACE_GC = 0x100,
  WS_SPACE_MISC = WS_SPACE_GC + 0x20,
  WS_SPACE_VECTOR = WS_SPACE_MISC + 0x20,
  WS_SPACE_ATOMIC = WS_SPACE_VECTOR + 0x120,
  WS_OPCODE_LIMIT = WS_SPACE_ATOMIC + 0x50,
};

enum {
  WS_FIRST_PREFIX = 0xfb,
  // The bits beside the alignment.
  WS_MEMARG_HAS_ORDERING = 0x10,
  WS_MEMARG_IN_ARRAY = 0x20,
  WS_MEMARG_HAS_MEMORY = 0x40,
  WS_V128_SIZE = 16,
};

typedef enum ws_opcode_t {
#define X(id, space, code, text, immediate, flow, alignment) WS_OP_##id = WS_SPACE_##space + (code),
#include "wasm/opcodes.def"
#undef X
} ws_opcode_t;

// What follows an opcode, and the fields of ws_instruction_t that hold it.
typedef enum ws_immediate_t {
  WS_IMMEDIATE_UNKNOWN,  // No opcode has this number.
  WS_IMMEDIATE_NONE,
  WS_IMMEDIATE_INDEX,        // index
  WS_IMMEDIATE_LABEL,        // index
  WS_IMMEDIATE_FUNCTION,     // index
  WS_IMMEDIATE_MEMORY,       // index
  WS_IMMEDIATE_INDICES,      // index, second
  WS_IMMEDIATE_INDIRECT,     // index: the type; second: the table
  WS_IMMEDIATE_SEGMENT,      // index: the segment; second: the memory or table
  WS_IMMEDIATE_COPY,         // index: the destination; second: the source
  WS_IMMEDIATE_BLOCK,        // type
  WS_IMMEDIATE_TRY_TABLE,    // type; list: catch clauses
  WS_IMMEDIATE_LABELS,       // list: labels, for ws_read_u32; index: the default
  WS_IMMEDIATE_TYPES,        // list: value types
  WS_IMMEDIATE_HEAP_TYPE,    // type
  WS_IMMEDIATE_REF,          // type
  WS_IMMEDIATE_REF_NULL,     // type
  WS_IMMEDIATE_CAST,         // index: the label; type; cast_type
  WS_IMMEDIATE_MEMARG,       // index: the memory; alignment_log2; ordering; bits: the offset
  WS_IMMEDIATE_MEMARG_LANE,  // The same, and lane
  WS_IMMEDIATE_LANE,         // lane
  WS_IMMEDIATE_I32,          // integer
  WS_IMMEDIATE_I64,          // integer
  WS_IMMEDIATE_F32,          // bits
  WS_IMMEDIATE_F64,          // bits
  WS_IMMEDIATE_V128,         // list: 16 bytes
  WS_IMMEDIATE_SHUFFLE,      // list: 16 bytes
  WS_IMMEDIATE_ORDERING,     // ordering
} ws_immediate_t;

// Where control goes next. Any instruction but the structural ones may also trap.
typedef enum ws_flow_t {
  WS_FLOW_CONTINUES,
  WS_FLOW_CALLS,
  WS_FLOW_OPENS,     // block, loop, if, try, try_table
  WS_FLOW_DIVIDES,   // else, catch, catch_all
  WS_FLOW_CLOSES,    // end, delegate
  WS_FLOW_BRANCHES,  // To a label, or on.
  WS_FLOW_JUMPS,     // To a label. From here down, control never reaches the next instruction.
  WS_FLOW_RETURNS,
  WS_FLOW_TAIL_CALLS,
  WS_FLOW_THROWS,
  WS_FLOW_TRAPS,
} ws_flow_t;

typedef struct ws_opcode_info_t {
  const char *text;
  uint8_t immediate;          // A ws_immediate_t.
  uint8_t flow;               // A ws_flow_t.
  uint8_t natural_alignment;  // In bytes, for an opcode with a memarg.
} ws_opcode_info_t;

extern const ws_opcode_info_t ws_opcodes[WS_OPCODE_LIMIT];

#endif
