// host ROUNDS [call-back]
// Runs plugin.c, and prints the CPU time of each phase. It reads the module's path from standard
// input, and wipes the path and the bytes as soon as it can.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wasmtime.h>

static unsigned long long times[8];
static unsigned long long last_time;
static wasmtime_instance_t instance;
static int calls_back;
static volatile unsigned long long state = 1;

static void require(int holds) {
  if (!holds) exit(3);
}

static void call(wasmtime_context_t *context, const char *name, wasmtime_val_t *value) {
  wasmtime_extern_t item;
  wasm_trap_t *trap = NULL;
  require(wasmtime_instance_export_get(context, &instance, name, strlen(name), &item));
  require(!wasmtime_func_call(context, &item.of.func, value, value != NULL, NULL, 0, &trap));
  require(!trap);
}

static wasm_trap_t *end_phase(void *data, wasmtime_caller_t *caller, const wasmtime_val_t *values,
                              size_t count, wasmtime_val_t *results, size_t result_count) {
  (void)data, (void)caller, (void)count, (void)results, (void)result_count;
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  unsigned long long now =
      (unsigned long long)time.tv_sec * 1000000000 + (unsigned long)time.tv_nsec;
  times[values[0].of.i32] += now - last_time;
  last_time = now;
  return NULL;
}

// It has its own use for the frame pointer.
static __attribute__((noinline)) void host_loop(int amount) {
  unsigned long long x = state;
#ifdef __x86_64__
  __asm__ volatile("mov %0, %%rbp" : : "r"(x) : "rbp");
#endif
  for (int i = 5 * amount; i > 0; i--) x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15U;
  state = x;
}

static wasm_trap_t *work(void *data, wasmtime_caller_t *caller, const wasmtime_val_t *values,
                         size_t count, wasmtime_val_t *results, size_t result_count) {
  (void)data, (void)count, (void)results, (void)result_count;
  host_loop(values[0].of.i32);
  if (calls_back) call(wasmtime_caller_context(caller), "called-back", NULL);
  return NULL;
}

static wasmtime_module_t *load(wasm_engine_t *engine) {
  static char path[4096];
  static uint8_t bytes[1 << 24];
  require(read(STDIN_FILENO, path, sizeof path - 1) > 0);
  int file = open(path, O_RDONLY);
  explicit_bzero(path, sizeof path);
  ssize_t size = read(file, bytes, sizeof bytes);
  require(size > 0 && close(file) == 0);
  wasmtime_module_t *module = NULL;
  require(!wasmtime_module_new(engine, bytes, (size_t)size, &module));
  explicit_bzero(bytes, (size_t)size);
  return module;
}

int main(int argc, char **argv) {
  calls_back = argc > 2;
  wasm_engine_t *engine = wasm_engine_new();
  wasmtime_context_t *context = wasmtime_store_context(wasmtime_store_new(engine, NULL, NULL));
  wasmtime_linker_t *linker = wasmtime_linker_new(engine);
  wasm_functype_t *type = wasm_functype_new_1_0(wasm_valtype_new_i32());
  require(!wasmtime_linker_define_func(linker, "host", 4, "end-phase", 9, type, end_phase, 0, 0));
  require(!wasmtime_linker_define_func(linker, "host", 4, "work", 4, type, work, 0, 0));
  wasm_trap_t *trap = NULL;
  require(!wasmtime_linker_instantiate(linker, context, load(engine), &instance, &trap));
  call(context, "run",
       &(wasmtime_val_t){.kind = WASMTIME_I32, .of.i32 = (int)strtol(argv[1], NULL, 10)});
  for (int i = 0; i < 8; i++) printf("%c%llu", i ? ',' : '[', times[i]);
  puts("]");
  return 0;
}
