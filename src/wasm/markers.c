#include "wasm/markers.h"

#include "wasm/body.h"
#include "wasm/instruction.h"

// A build without optimisation has about a tenth of this.
enum { LARGEST_BODY = 1024 };

// The instruction i32.const 0xd15c09e7.
static const char constant[] = "\x41\xe7\x93\xf0\x8a\x7d";

bool ws_is_marker(const ws_module_t *module, uint32_t defined) {
  const ws_type_t *type =
      ws_module_function_type(module, module->imported_function_count + defined);
  ws_bytes_t code = ws_module_code(module, module->bodies.items[defined]);
  if (code.size > LARGEST_BODY || type->results.count || module->memories.count == 0 ||
      !ws_bytes_are(type->parameters.bytes, "\x7f\x7f") ||
      !memmem(code.data, code.size, constant, strlen(constant))) {
    return false;
  }
  ws_reader_t reader = ws_body_reader(module, defined);
  ws_read_locals(&reader);
  bool has_constant = false, has_trap = false;
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    has_constant |= ws_bytes_are(
        (ws_bytes_t){module->bytes.data + instruction.offset, instruction.size}, constant);
    has_trap |= instruction.opcode == WS_OP_UNREACHABLE;
  }
  return has_constant && has_trap;
}

bool ws_has_markers(const ws_module_t *module) {
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    if (ws_is_marker(module, i)) return true;
  }
  return false;
}
