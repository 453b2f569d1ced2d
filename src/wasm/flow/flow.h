// What the control-flow graphs of a module's functions are built from.
#ifndef WS_WASM_FLOW_FLOW_H
#define WS_WASM_FLOW_FLOW_H

#include "wasm/body.h"
#include "wasm/instruction.h"

// Where the instructions are that steer control, change a table or refer to a function. Finding
// them decodes every body once, so that later passes can skip the rest: four instructions in five.
typedef struct ws_outline_t {
  const ws_module_t *module;
  WS_VECTOR(uint32_t) offsets;
  WS_VECTOR(uint32_t) starts;  // In `offsets`, for each body and one past the last.
} ws_outline_t;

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

// Which calls always return, unless they fault or loop for ever. A call may not return if it can
// reach a `throw`, an `unreachable`, or code outside the module, which may throw or end the
// program.
typedef struct ws_returns_t {
  const ws_module_t *module;
  // For each type. Types that a call could take for each other have the same signature.
  WS_VECTOR(uint32_t) signatures;
  // For each callee: the functions, then the tables, then for each signature the functions in
  // tables, then for each signature all functions.
  WS_VECTOR(bool) may_not_return;
  WS_VECTOR(bool) never_returns;  // For each function. False where that is not plain to see.
} ws_returns_t;

// In both, `call` is a call or a tail call of the module.
bool ws_call_always_returns(const ws_returns_t *returns, const ws_instruction_t *call);
bool ws_call_never_returns(const ws_returns_t *returns, const ws_instruction_t *call);

// Where control can pass between a module and the code outside it.
//
// A function is open if outside code can call it, and a call is open if it can reach outside code.
// So that each call agrees with its callee, the property spreads: an open call reaches only open
// functions and outside code, and a closed call reaches only closed functions.
typedef struct ws_boundary_t {
  const ws_returns_t *returns;
  // For the functions, then for the signatures, then for the outside. Those that are open end up
  // with the outside's value.
  WS_VECTOR(uint32_t) groups;
  WS_VECTOR(bool) is_referenced;  // For each function: whether a table or a reference can hold it.
  bool shares_references;         // With the outside.
} ws_boundary_t;

bool ws_function_is_open(const ws_boundary_t *boundary, uint32_t function);
// `call` is a call or a tail call of the module.
bool ws_call_is_open(const ws_boundary_t *boundary, const ws_instruction_t *call);

typedef struct ws_module_flow_t {
  ws_outline_t outline;
  ws_returns_t returns;
  ws_boundary_t boundary;
} ws_module_flow_t;

// `module` must outlive the result, which must stay where it is. Release it also after a failure.
// It checks the code's indices, and an error names the function and the offset.
WS_MUST_USE ws_status_t ws_module_flow_find(const ws_module_t *module, bool ignores_unreachable,
                                            ws_module_flow_t *out_flow);
void ws_module_flow_release(ws_module_flow_t *flow);

#endif
