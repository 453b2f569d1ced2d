// What wasmscope counts as an executed instruction. docs/counting.md gives the same rule.
#ifndef WS_WASM_EXECUTED_H
#define WS_WASM_EXECUTED_H

#include <stdbool.h>

#include "wasm/opcodes.h"

// All but the markers that only give code its structure: block, loop, else, end, try, try_table,
// catch, catch_all and delegate.
static inline bool ws_counts_as_instruction(ws_opcode_t opcode) {
  unsigned flow = ws_opcodes[opcode].flow;
  return opcode == WS_OP_IF ||
         (flow != WS_FLOW_OPENS && flow != WS_FLOW_DIVIDES && flow != WS_FLOW_CLOSES);
}

#endif
