// engine_translate assemble TEXT OUT     the text format to a module, which is not validated
// engine_translate compile MODULE OUT    a module to Cranelift's code, as an ELF file
// Wasmtime does both, so they are outside truth for the listings.
#include <stdio.h>
#include <wasmtime.h>

#include "base/os/file.h"
#include "base/os/output.h"

static wasmtime_error_t *compile(ws_bytes_t bytes, wasm_byte_vec_t *out_image) {
  wasm_engine_t *engine = wasm_engine_new();
  wasmtime_module_t *module;
  wasmtime_error_t *error = wasmtime_module_new(engine, bytes.data, bytes.size, &module);
  if (!error) {
    error = wasmtime_module_serialize(module, out_image);
    wasmtime_module_delete(module);
  }
  wasm_engine_delete(engine);
  return error;
}

static ws_status_t translate(const char *action, ws_bytes_t input, const char *path) {
  wasm_byte_vec_t result;
  wasmtime_error_t *error = strcmp(action, "compile") == 0
                                ? compile(input, &result)
                                : wasmtime_wat2wasm((const char *)input.data, input.size, &result);
  if (error) {
    wasmtime_error_message(error, &result);
    wasmtime_error_delete(error);
  }
  ws_bytes_t bytes = {(const uint8_t *)result.data, result.size};
  ws_status_t status =
      error ? ws_error("%.*s", WS_BYTES_ARGUMENTS(bytes)) : ws_output_write_file(path, bytes);
  wasm_byte_vec_delete(&result);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  ws_writer_t input = {0};
  ws_status_t status = ws_file_read(argv[2], UINT32_MAX, &input);
  if (!status) status = translate(argv[1], ws_writer_bytes(&input), argv[3]);
  ws_writer_release(&input);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
