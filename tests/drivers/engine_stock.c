// engine_stock plain|fuel|guest-profiler|jitdump MODULE
// Runs a WASI command, named "guest", under one of Wasmtime's own ways to measure it. Nothing of
// wasmscope's takes part. The fuel of _start goes to standard error, and the guest profiler's
// samples, at 1 kHz, to guest.json.
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <wasmtime.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/output.h"

enum { SAMPLE_PERIOD = WS_NANOSECONDS_PER_SECOND / 1000 };

typedef struct stock_t {
  wasm_engine_t *engine;
  wasmtime_store_t *store;
  wasmtime_module_t *module;
  wasmtime_guestprofiler_t *profiler;
  pthread_t ticker;
  atomic_bool is_over;
} stock_t;

static void check(wasmtime_error_t *error) {
  if (!error) return;
  wasm_byte_vec_t message;
  wasmtime_error_message(error, &message);
  (void)fprintf(stderr, "%.*s\n", (int)message.size, message.data);
  exit(1);
}

static void *tick(void *context) {
  stock_t *stock = context;
  struct timespec pause = ws_timespec_of(SAMPLE_PERIOD);
  while (!stock->is_over) {
    nanosleep(&pause, NULL);
    wasmtime_engine_increment_epoch(stock->engine);
  }
  return NULL;
}

static wasmtime_error_t *sample(wasmtime_context_t *context, void *data, uint64_t *out_delta,
                                wasmtime_update_deadline_kind_t *out_kind) {
  (void)context;
  stock_t *stock = data;
  wasmtime_guestprofiler_sample(stock->profiler, stock->store, SAMPLE_PERIOD);
  *out_delta = 1;
  *out_kind = WASMTIME_UPDATE_DEADLINE_CONTINUE;
  return NULL;
}

static void start_profiler(stock_t *stock) {
  char text[] = "guest";
  wasm_name_t name = {strlen(text), text};
  wasmtime_guestprofiler_modules_t module = {&name, stock->module};
  stock->profiler = wasmtime_guestprofiler_new(stock->engine, &name, SAMPLE_PERIOD, &module, 1);
  wasmtime_store_epoch_deadline_callback(stock->store, sample, stock, NULL);
  wasmtime_context_set_epoch_deadline(wasmtime_store_context(stock->store), 1);
  if (pthread_create(&stock->ticker, NULL, tick, stock) != 0) exit(1);
}

static void finish_profiler(stock_t *stock) {
  stock->is_over = true;
  pthread_join(stock->ticker, NULL);
  wasm_byte_vec_t json;
  check(wasmtime_guestprofiler_finish(stock->profiler, &json));
  if (ws_output_write_file("guest.json", (ws_bytes_t){(uint8_t *)json.data, json.size})) exit(1);
  wasm_byte_vec_delete(&json);
}

static void execute(const stock_t *stock, bool has_fuel) {
  const uint64_t supply = INT64_MAX;
  wasmtime_context_t *context = wasmtime_store_context(stock->store);
  wasi_config_t *wasi = wasi_config_new();
  wasi_config_set_argv(wasi, 1, (const char *[]){"guest"});
  wasi_config_inherit_stdin(wasi);
  wasi_config_inherit_stdout(wasi);
  check(wasmtime_context_set_wasi(context, wasi));
  if (has_fuel) check(wasmtime_context_set_fuel(context, supply));

  wasmtime_linker_t *linker = wasmtime_linker_new(stock->engine);
  check(wasmtime_linker_define_wasi(linker));
  wasmtime_instance_t instance;
  wasm_trap_t *trap = NULL;
  check(wasmtime_linker_instantiate(linker, context, stock->module, &instance, &trap));
  wasmtime_linker_delete(linker);
  wasmtime_extern_t start;
  if (trap || !wasmtime_instance_export_get(context, &instance, "_start", 6, &start)) exit(1);

  if (has_fuel) check(wasmtime_context_set_fuel(context, supply));
  wasmtime_error_t *error = wasmtime_func_call(context, &start.of.func, NULL, 0, NULL, 0, &trap);
  int status;
  if (error && !wasmtime_error_exit_status(error, &status)) check(error);
  if (error) wasmtime_error_delete(error);
  if (trap) exit(1);
  if (!has_fuel) return;
  uint64_t left;
  check(wasmtime_context_get_fuel(context, &left));
  (void)fprintf(stderr, "%" PRIu64 "\n", supply - left);
}

int main(int argc, char **argv) {
  ws_writer_t file = {0};
  if (argc != 3 || ws_file_read(argv[2], UINT32_MAX, &file)) return 2;
  bool has_fuel = strcmp(argv[1], "fuel") == 0;
  bool has_profiler = strcmp(argv[1], "guest-profiler") == 0;
  wasm_config_t *config = wasm_config_new();
  check(wasmtime_config_cache_config_load(config, NULL));
  wasmtime_config_wasm_gc_set(config, true);
  wasmtime_config_wasm_function_references_set(config, true);
  wasmtime_config_consume_fuel_set(config, has_fuel);
  wasmtime_config_epoch_interruption_set(config, has_profiler);
  if (strcmp(argv[1], "jitdump") == 0) {
    wasmtime_config_profiler_set(config, WASMTIME_PROFILING_STRATEGY_JITDUMP);
  }
  stock_t stock = {.engine = wasm_engine_new_with_config(config)};
  stock.store = wasmtime_store_new(stock.engine, NULL, NULL);
  check(wasmtime_module_new(stock.engine, file.data, file.size, &stock.module));

  if (has_profiler) start_profiler(&stock);
  execute(&stock, has_fuel);
  if (has_profiler) finish_profiler(&stock);

  wasmtime_module_delete(stock.module);
  wasmtime_store_delete(stock.store);
  wasm_engine_delete(stock.engine);
  ws_writer_release(&file);
  return 0;
}
