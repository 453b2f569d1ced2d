#include "host/wasmtime/sampler/probe.h"

#include <pthread.h>

#include "host/wasmtime/errors.h"
#include "host/wasmtime/image.h"

static const char probe_text[] = "(module (import \"\" \"\" (func)) (func (export \"\") call 0))";

// The starts of Wasmtime's private VMContext and VMFuncRef.
typedef struct instance_context_t {
  char magic[4];
  const volatile ws_store_context_t *store;
} instance_context_t;

typedef struct function_reference_t {
  uintptr_t entries_and_type[3];
  const instance_context_t *instance;
} function_reference_t;

// The probe calls the host, which calls the probe again, which calls the host, which walks.
typedef struct trial_t {
  ws_walker_t walker;
  wasmtime_func_t function;
  bool is_nested;
  uintptr_t words[WS_WALK_LIMIT];
  size_t word_count;
} trial_t;

static ws_status_t unknown_layout(void) {
  return ws_error("cannot sample: this Wasmtime library is laid out unlike " WASMTIME_VERSION);
}

// Consumes both, either of which may be NULL.
static ws_status_t status_of(wasmtime_error_t *error, wasm_trap_t *trap) {
  return ws_status_prefix(ws_status_first(ws_engine_error(error), ws_engine_trap(trap)),
                          "cannot sample: the start-up check failed");
}

ws_status_t ws_probe_compile(wasm_engine_t *engine, wasmtime_module_t **out_probe) {
  wasm_byte_vec_t binary;
  WS_TRY(status_of(wasmtime_wat2wasm(probe_text, sizeof probe_text - 1, &binary), NULL));
  wasmtime_error_t *error =
      wasmtime_module_new(engine, (const uint8_t *)binary.data, binary.size, out_probe);
  wasm_byte_vec_delete(&binary);
  return status_of(error, NULL);
}

static ws_status_t call(wasmtime_context_t *context, const wasmtime_func_t *function) {
  wasm_trap_t *trap = NULL;
  wasmtime_error_t *error = wasmtime_func_call(context, function, NULL, 0, NULL, 0, &trap);
  return status_of(error, trap);
}

static wasm_trap_t *on_host_call(void *environment, wasmtime_caller_t *caller,
                                 wasmtime_val_raw_t *values, size_t value_count) {
  (void)values;
  (void)value_count;
  trial_t *trial = environment;
  ws_walker_t *walker = &trial->walker;
  if (trial->is_nested) {
    ws_registers_t registers = {.sp = (uintptr_t)__builtin_frame_address(0)};
    trial->word_count = ws_walk(walker, &registers, trial->words);
  } else {
    trial->is_nested = true;
    walker->outermost_entry_height = walker->store->entry_fp - walker->store->stack_limit;
    // A failure leaves no walk, which fails the check.
    wasmscope_status_destroy(call(wasmtime_caller_context(caller), &trial->function));
  }
  return NULL;
}

static ws_status_t instantiate(const wasmtime_module_t *probe, wasmtime_context_t *context,
                               trial_t *trial, wasmtime_func_t *out_function) {
  wasmtime_extern_t item = {.kind = WASMTIME_EXTERN_FUNC};
  wasm_functype_t *type = wasm_functype_new_0_0();
  wasmtime_func_new_unchecked(context, type, on_host_call, trial, NULL, &item.of.func);
  wasm_functype_delete(type);
  wasmtime_instance_t instance;
  wasm_trap_t *trap = NULL;
  wasmtime_error_t *error = wasmtime_instance_new(context, probe, &item, 1, &instance, &trap);
  WS_TRY(status_of(error, trap));
  if (!wasmtime_instance_export_get(context, &instance, "", 0, &item)) return unknown_layout();
  *out_function = item.of.func;
  return WS_OK;
}

static ws_status_t find_store(wasmtime_context_t *context, const wasmtime_func_t *function,
                              ws_walker_t *walker) {
  const function_reference_t *reference = wasmtime_func_to_raw(context, function);
  if (memcmp(reference->instance->magic, "core", 4) != 0) return unknown_layout();
  walker->store = reference->instance->store;
  return WS_OK;
}

static bool is_right_walk(const ws_image_t *image, const trial_t *trial) {
  if (trial->word_count != 6) return false;
  for (const uintptr_t *words = trial->words; words < trial->words + 6; words += 3) {
    const ws_code_t *function = ws_image_code_at(image, words[1]);
    const ws_code_t *entry = ws_image_code_at(image, words[2]);
    if (words[0] != WS_WALK_HOST || !function || function->kind != WS_CODE_FUNCTION || !entry ||
        entry->kind != WS_CODE_ENTRY ||
        ws_image_offset_at(image, function, words[1] - 1) == WS_NONE) {
      return false;
    }
  }
  return true;
}

static ws_status_t run_trial(const wasmtime_module_t *probe, const ws_image_t *image,
                             wasmtime_context_t *context, ws_walker_t *walker) {
  // The engine may count fuel or epochs, of which a new store has none.
  wasmtime_error_t *without_fuel = wasmtime_context_set_fuel(context, UINT32_MAX);
  if (without_fuel) wasmtime_error_delete(without_fuel);
  wasmtime_context_set_epoch_deadline(context, UINT32_MAX);

  ws_range_t text = {(uintptr_t)image->text.data, image->text.size};
  trial_t trial = {.walker = {.stack = walker->stack, .texts = &text, .text_count = 1}};
  WS_TRY(instantiate(probe, context, &trial, &trial.function));
  WS_TRY(find_store(context, &trial.function, &trial.walker));
  WS_TRY(call(context, &trial.function));
  if (!is_right_walk(image, &trial) || trial.walker.store->entry_fp != 0) return unknown_layout();
  walker->outermost_entry_height = trial.walker.outermost_entry_height;
  return WS_OK;
}

static ws_status_t find_stack(ws_range_t *out_stack) {
  pthread_attr_t attributes;
  int error = pthread_getattr_np(pthread_self(), &attributes);
  if (error) return ws_system_error(error, "cannot find the thread's stack");
  void *start = NULL;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  *out_stack = (ws_range_t){(uintptr_t)start, size};
  return WS_OK;
}

ws_status_t ws_probe_check(wasm_engine_t *engine, const wasmtime_module_t *probe,
                           ws_walker_t *walker) {
  WS_TRY(find_stack(&walker->stack));
  ws_image_t image;
  WS_TRY(ws_image_read(probe, &image));
  wasmtime_store_t *store = wasmtime_store_new(engine, NULL, NULL);
  ws_status_t status = run_trial(probe, &image, wasmtime_store_context(store), walker);
  wasmtime_store_delete(store);
  ws_image_release(&image);
  return status;
}

ws_status_t ws_probe_attach(const wasmtime_module_t *probe, wasmtime_context_t *context,
                            ws_walker_t *walker) {
  wasmtime_func_t function;
  WS_TRY(instantiate(probe, context, NULL, &function));
  return find_store(context, &function, walker);
}
