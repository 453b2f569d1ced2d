#include "engine/errors.h"
#include "engine/guest.h"
#include "engine/values.h"

// What stopped a call into the guest. Both are NULL if it returned.
typedef struct stop_t {
  wasmtime_error_t *error;
  wasm_trap_t *trap;
} stop_t;

static bool stopped(stop_t stop) {
  return stop.error || stop.trap;
}

static void keep_backtrace(stop_t stop, ws_outcome_t *outcome) {
  wasm_frame_vec_t frames;
  if (stop.trap) {
    wasm_trap_trace(stop.trap, &frames);
  } else {
    wasmtime_error_wasm_trace(stop.error, &frames);
  }
  for (size_t i = 0; i < frames.size && i < WS_BACKTRACE_LIMIT; i++) {
    outcome->backtrace[outcome->backtrace_depth++] = (ws_backtrace_frame_t){
        wasm_frame_func_index(frames.data[i]), (uint32_t)wasm_frame_module_offset(frames.data[i])};
  }
  wasm_frame_vec_delete(&frames);
}

static void explain(stop_t stop, ws_outcome_t *outcome) {
  if (stop.error && wasmtime_error_exit_status(stop.error, &outcome->exit_code)) {
    wasmtime_error_delete(stop.error);
    return;
  }
  keep_backtrace(stop, outcome);
  ws_status_t cause = ws_status_first(ws_engine_trap(stop.trap), ws_engine_error(stop.error));
  // Only the text tells: a trap in a preloaded module arrives as an error, and an uncaught
  // exception as a trap.
  const char *text = wasmscope_status_message(cause);
  outcome->exit_code = strstr(text, "wasm trap: ") ? WS_EXIT_TRAP : 1;
  outcome->failure = cause;
}

static stop_t instantiate_main(const ws_guest_t *guest, wasmtime_instance_t *out_instance) {
  const ws_settings_t *settings = &guest->program->settings;
  const wasmtime_module_t *module = guest->modules.items[guest->modules.count - 1];
  stop_t stop = {0};
  if (ws_setting(settings, "unknown-imports-trap", false)) {
    stop.error = wasmtime_linker_define_unknown_imports_as_traps(guest->linker, module);
  }
  if (!stop.error && ws_setting(settings, "unknown-imports-default", false)) {
    stop.error = wasmtime_linker_define_unknown_imports_as_default_values(guest->linker,
                                                                          guest->context, module);
  }
  if (stop.error) return stop;
  stop.error =
      wasmtime_linker_instantiate(guest->linker, guest->context, module, out_instance, &stop.trap);
  return stop;
}

static bool find_function(const ws_guest_t *guest, const wasmtime_instance_t *instance,
                          const char *name, wasmtime_func_t *out_function) {
  wasmtime_extern_t item;
  if (!wasmtime_instance_export_get(guest->context, instance, name, strlen(name), &item)) {
    return false;
  }
  bool is_function = item.kind == WASMTIME_EXTERN_FUNC;
  if (is_function) *out_function = item.of.func;
  wasmtime_extern_delete(&item);
  return is_function;
}

static stop_t run_main(ws_guest_t *guest, ws_writer_t *results) {
  wasmtime_instance_t instance;
  wasmtime_func_t function;
  stop_t stop = instantiate_main(guest, &instance);
  if (!stopped(stop) && find_function(guest, &instance, "_initialize", &function)) {
    stop.error = wasmtime_func_call(guest->context, &function, NULL, 0, NULL, 0, &stop.trap);
  }
  if (stopped(stop) || !guest->entry || !find_function(guest, &instance, guest->entry, &function)) {
    return stop;
  }
  stop.error = wasmtime_func_call(guest->context, &function, guest->entry_arguments.items,
                                  guest->entry_arguments.count, guest->entry_results.items,
                                  guest->entry_results.count, &stop.trap);
  for (size_t i = 0; !stopped(stop) && i < guest->entry_results.count; i++) {
    ws_value_write(results, &guest->entry_results.items[i]);
    ws_write_byte(results, '\n');
    wasmtime_val_unroot(&guest->entry_results.items[i]);
  }
  return stop;
}

void ws_guest_execute(ws_guest_t *guest, ws_outcome_t *out_outcome) {
  for (size_t i = 0; i < guest->modules.count; i++) {
    const ws_program_module_t *module = &guest->program->modules.items[i];
    stop_t stop = {0};
    if (module == ws_program_main(guest->program)) {
      stop = run_main(guest, &out_outcome->results);
    } else {
      stop.error = wasmtime_linker_module(guest->linker, guest->context,
                                          (const char *)module->link_name.data,
                                          module->link_name.size, guest->modules.items[i]);
    }
    if (stopped(stop)) {
      out_outcome->module = module->binary;
      explain(stop, out_outcome);
      return;
    }
  }
}
