// wasi-host MODULE [ARG...]: runs a WASI command, and then has LeakSanitizer look for leaks.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wasmtime.h>

// Their header is not installed with clang-tidy.
void disable_leak_checks(void) __asm__("__lsan_disable");
int find_leaks(void) __asm__("__lsan_do_recoverable_leak_check");

static void require(int holds) {
  if (!holds) _exit(3);
}

int main(int argc, char **argv) {
  // Only this thread's stack leads there, and the checker sees that only by tracing the thread.
  void *volatile kept = malloc(1);
  disable_leak_checks();
  static uint8_t bytes[1 << 24];
  FILE *file = fopen(argv[1], "rb");
  require(file != NULL);
  size_t size = fread(bytes, 1, sizeof bytes, file);
  wasm_config_t *config = wasm_config_new();
  wasmtime_config_strategy_set(config, WASMTIME_STRATEGY_WINCH);
  wasmtime_config_parallel_compilation_set(config, false);
  wasm_engine_t *engine = wasm_engine_new_with_config(config);
  wasmtime_module_t *module = NULL;
  require(!wasmtime_module_new(engine, bytes, size, &module));
  wasmtime_context_t *context = wasmtime_store_context(wasmtime_store_new(engine, NULL, NULL));
  wasi_config_t *wasi = wasi_config_new();
  wasi_config_set_argv(wasi, (size_t)argc - 1, (const char **)argv + 1);
  wasmtime_linker_t *linker = wasmtime_linker_new(engine);
  wasmtime_func_t start;
  require(!wasmtime_context_set_wasi(context, wasi) && !wasmtime_linker_define_wasi(linker) &&
          !wasmtime_linker_module(linker, context, "", 0, module) &&
          !wasmtime_linker_get_default(linker, context, "", 0, &start));
  wasm_trap_t *trap = NULL;
  wasmtime_func_call(context, &start, NULL, 0, NULL, 0, &trap);
  require(!find_leaks() && kept);
  require(write(STDOUT_FILENO, "checked\n", 8) == 8);
  _exit(0);
}
