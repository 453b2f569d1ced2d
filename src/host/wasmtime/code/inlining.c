#include "host/wasmtime/code/inlining.h"

#include "wasm/instruction.h"

enum { HAS_CODE = 1, HAS_DIRECT_CALL = 2 };

static void mark(const ws_image_t *image, const ws_code_t *function, const ws_native_code_t *native,
                 ws_body_t body, uint8_t *marks) {
  for (size_t i = 0; i < native->row_count; i++) {
    ws_address_row_t row = native->rows[i];
    uint32_t end = i + 1 < native->row_count ? native->rows[i + 1].native_offset : function->size;
    if (row.offset - body.offset >= body.size) continue;
    uint8_t *own = &marks[row.offset - body.offset];
    *own |= HAS_CODE;
    for (uint32_t at = end; at > row.native_offset && !(*own & HAS_DIRECT_CALL); at--) {
      if (ws_image_direct_callee(image, function->start + at)) *own |= HAS_DIRECT_CALL;
    }
  }
}

// A call that cannot be reached has no code either, so only calls count in a straight run with
// some.
static bool lacks_call(const ws_module_t *module, ws_body_t body, const uint8_t *marks) {
  ws_reader_t reader = ws_reader_of(ws_module_code(module, body), 0, NULL);
  ws_read_locals(&reader);
  bool is_reached = true;
  bool is_missing = false;
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    uint8_t own = marks[instruction.offset];
    ws_flow_t flow = ws_opcodes[instruction.opcode].flow;
    bool is_label = flow == WS_FLOW_DIVIDES || flow == WS_FLOW_CLOSES;
    is_reached |= own && !is_label;
    if (instruction.opcode == WS_OP_CALL) {
      bool is_import = instruction.index < module->imported_function_count;
      is_missing |= !(own & (is_import ? HAS_CODE : HAS_DIRECT_CALL));
    }
    if (is_missing && is_reached) return true;
    if (is_label || flow >= WS_FLOW_BRANCHES || instruction.opcode == WS_OP_IF) {
      is_reached = is_missing = false;
    }
  }
  return false;
}

ws_status_t ws_has_inlined_calls(const ws_image_t *image, const ws_code_t *function,
                                 const ws_native_code_t *native, const ws_module_t *module,
                                 bool *out_has) {
  ws_body_t body = *ws_module_body(module, function->index);
  uint8_t *marks = calloc((size_t)body.size + 1, 1);
  if (!marks) return ws_out_of_memory();
  mark(image, function, native, body, marks);
  *out_has = lacks_call(module, body, marks);
  free(marks);
  return WS_OK;
}
