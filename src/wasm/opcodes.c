#include "wasm/opcodes.h"

const ws_opcode_info_t ws_opcodes[WS_OPCODE_LIMIT] = {
#define X(id, space, code, text, immediate, flow, alignment) \
  [WS_OP_##id] = {text, WS_IMMEDIATE_##immediate, WS_FLOW_##flow, alignment},
#include "wasm/opcodes.def"
#undef X
};
