#include "wasm/body.h"

#include "wasm/instruction.h"

ws_reader_t ws_body_reader(const ws_module_t *module, uint32_t defined) {
  ws_body_t body = module->bodies.items[defined];
  return ws_reader_of(ws_module_code(module, body), body.offset, NULL);
}

ws_status_t ws_body_status(const ws_module_t *module, uint32_t defined, const ws_reader_t *reader) {
  if (!reader->error) return WS_OK;
  return ws_error("function %u, offset 0x%zx: %s", module->imported_function_count + defined,
                  reader->error_offset, reader->error);
}

uint64_t ws_count_declared_locals(ws_reader_t body) {
  uint64_t count = 0;
  for (uint32_t left = ws_read_count(&body, 2); left > 0; left--) {
    count += ws_read_local_group(&body).count;
  }
  return count;
}

uint64_t ws_local_count(const ws_module_t *module, uint32_t defined) {
  const ws_type_t *type =
      ws_module_function_type(module, module->imported_function_count + defined);
  return type->parameters.count + ws_count_declared_locals(ws_body_reader(module, defined));
}
