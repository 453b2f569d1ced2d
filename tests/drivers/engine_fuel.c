// engine_fuel MODULE
// Runs a WASI command, named "guest", on this standard input, and prints the fuel that Wasmtime
// charged for its _start. Nothing of wasmscope's takes part in the run.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wasmtime.h>

#include "base/file.h"

static void check(wasmtime_error_t *error) {
  if (!error) return;
  wasm_byte_vec_t message;
  wasmtime_error_message(error, &message);
  (void)fprintf(stderr, "%.*s\n", (int)message.size, message.data);
  exit(1);
}

static uint64_t fuel_of_start(wasmtime_context_t *context, const wasmtime_instance_t *instance) {
  const uint64_t supply = INT64_MAX;
  wasmtime_extern_t start;
  if (!wasmtime_instance_export_get(context, instance, "_start", strlen("_start"), &start)) exit(1);
  check(wasmtime_context_set_fuel(context, supply));
  wasm_trap_t *trap = NULL;
  wasmtime_error_t *error = wasmtime_func_call(context, &start.of.func, NULL, 0, NULL, 0, &trap);
  int status;
  if (error && !wasmtime_error_exit_status(error, &status)) check(error);
  if (error) wasmtime_error_delete(error);
  if (trap) exit(1);
  uint64_t left;
  check(wasmtime_context_get_fuel(context, &left));
  return supply - left;
}

int main(int argc, char **argv) {
  ws_writer_t file = {0};
  if (argc != 2 || ws_file_read(argv[1], UINT32_MAX, &file)) return 2;
  wasm_config_t *config = wasm_config_new();
  wasmtime_config_consume_fuel_set(config, true);
  wasmtime_config_wasm_gc_set(config, true);
  wasmtime_config_wasm_function_references_set(config, true);
  wasmtime_config_cranelift_opt_level_set(config, WASMTIME_OPT_LEVEL_NONE);
  wasm_engine_t *engine = wasm_engine_new_with_config(config);
  wasmtime_store_t *store = wasmtime_store_new(engine, NULL, NULL);
  wasmtime_context_t *context = wasmtime_store_context(store);
  wasi_config_t *wasi = wasi_config_new();
  wasi_config_set_argv(wasi, 1, (const char *[]){"guest"});
  wasi_config_inherit_stdin(wasi);
  check(wasmtime_context_set_wasi(context, wasi));
  check(wasmtime_context_set_fuel(context, INT64_MAX));

  wasmtime_module_t *module;
  check(wasmtime_module_new(engine, file.data, file.size, &module));
  wasmtime_linker_t *linker = wasmtime_linker_new(engine);
  check(wasmtime_linker_define_wasi(linker));
  wasmtime_instance_t instance;
  wasm_trap_t *trap = NULL;
  check(wasmtime_linker_instantiate(linker, context, module, &instance, &trap));
  if (trap) return 1;
  printf("%" PRIu64 "\n", fuel_of_start(context, &instance));

  wasmtime_linker_delete(linker);
  wasmtime_module_delete(module);
  wasmtime_store_delete(store);
  wasm_engine_delete(engine);
  ws_writer_release(&file);
  return 0;
}
