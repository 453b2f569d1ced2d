// The profiles of wasm-split, as a profile and as --print-profile lists them.
#include "interop/wasm_split/listing.h"
#include "support/fuzz.h"

static ws_status_t list(const ws_split_data_t *data, const ws_module_t *module) {
  ws_names_t names = {0};
  WS_TRY(WS_RESIZE(&names, module->function_types.count));
  ws_names_add_section(&names, module, "app.wasm", (ws_notices_t){0});
  ws_writer_t text = {0};
  ws_status_t status = ws_split_list(data, &names, fuzz_takes(2), &text);
  ws_split_data_write(data, &text);
  ws_writer_release(&text);
  WS_RELEASE(&names);
  return status;
}

ws_status_t fuzz_target(ws_bytes_t bytes) {
  fuzz_input_t input = fuzz_split(bytes);
  ws_split_data_t data;
  ws_binary_t *binary = NULL;
  ws_status_t status = ws_split_data_read(input.file, &data);
  if (!status) status = fuzz_binary(input.module, (ws_notices_t){0}, &binary);
  if (!status && data.slots.count == binary->module.bodies.count) {
    status = list(&data, &binary->module);
  }
  wasmscope_status_destroy(status);
  ws_binary_destroy(binary);
  ws_split_data_release(&data);
  return fuzz_profile("wasm-split", bytes);
}
