#include "host/wasmtime/embedded/guest/component.h"
#include "host/wasmtime/embedded/guest/counting.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "host/wasmtime/embedded/guest/instances.h"
#include "host/wasmtime/embedded/guest/values.h"

static void keep_backtrace(ws_stop_t stop, ws_outcome_t *outcome) {
  wasm_frame_vec_t frames;
  if (stop.trap) {
    wasm_trap_trace(stop.trap, &frames);
  } else {
    wasmtime_error_wasm_trace(stop.error, &frames);
  }
  for (size_t i = 0; i < frames.size && i < WS_BACKTRACE_LIMIT; i++) {
    outcome->backtrace[outcome->backtrace_depth++] =
        (ws_backtrace_frame_t){wasm_frame_func_index(frames.data[i]),
                               (uint32_t)wasm_frame_module_offset(frames.data[i]), WS_NONE};
  }
  wasm_frame_vec_delete(&frames);
}

// Some failures in the middle of code are no traps to Wasmtime, such as a full GC heap.
static bool stopped_in_block(const ws_guest_t *guest, const ws_outcome_t *outcome) {
  if (outcome->exit_code == WS_EXIT_TRAP) return true;
  return outcome->backtrace_depth > 0 && !wasmtime_context_has_exception(guest->context) &&
         !strstr(wasmscope_status_message(outcome->failure), "invalid exit status");
}

static void explain(const ws_guest_t *guest, ws_stop_t stop, ws_outcome_t *outcome) {
  if (stop.error && wasmtime_error_exit_status(stop.error, &outcome->exit_code)) {
    wasmtime_error_delete(stop.error);
    return;
  }
  keep_backtrace(stop, outcome);
  // An uncaught exception arrives as a trap without a code.
  wasmtime_trap_code_t code = 0;
  outcome->exit_code = stop.trap && wasmtime_trap_code(stop.trap, &code) ? WS_EXIT_TRAP : 1;
  outcome->failure = ws_status_first(ws_engine_trap(stop.trap), ws_engine_error(stop.error));
  // A component's traps arrive as errors, which only their text tells apart.
  const char *message = wasmscope_status_message(outcome->failure);
  if (ws_program_is_component(guest->program) && strstr(message, "wasm trap: ")) {
    outcome->exit_code = WS_EXIT_TRAP;
    if (strstr(message, "wasm `unreachable`")) code = WASMTIME_TRAP_CODE_UNREACHABLE_CODE_REACHED;
  }
  bool is_unreachable =
      outcome->exit_code == WS_EXIT_TRAP && code == WASMTIME_TRAP_CODE_UNREACHABLE_CODE_REACHED;
  outcome->stopped_in_block = !is_unreachable && stopped_in_block(guest, outcome);
}

static ws_stop_t define_unknown_imports(const ws_guest_t *guest, const wasmtime_module_t *module) {
  const ws_settings_t *settings = &guest->program->settings;
  ws_stop_t stop = {0};
  if (ws_setting(settings, "unknown-imports-trap", false)) {
    stop.error = wasmtime_linker_define_unknown_imports_as_traps(guest->linker, module);
  }
  if (!stop.error && ws_setting(settings, "unknown-imports-default", false)) {
    stop.error = wasmtime_linker_define_unknown_imports_as_default_values(guest->linker,
                                                                          guest->context, module);
  }
  return stop;
}

static ws_stop_t run_main(ws_guest_t *guest, size_t module, ws_writer_t *results) {
  wasmtime_instance_t instance;
  wasmtime_func_t function;
  ws_stop_t stop = define_unknown_imports(guest, guest->modules.items[module].compiled);
  if (!ws_stopped(stop)) stop = ws_instantiate_reactor(guest, module, &instance);
  if (ws_stopped(stop) || !guest->entry ||
      !ws_instance_function(guest->context, &instance, ws_bytes_of(guest->entry), &function)) {
    return stop;
  }
  guest->began_program = true;
  stop.error = wasmtime_func_call(guest->context, &function, guest->entry_arguments.items,
                                  guest->entry_arguments.count, guest->entry_results.items,
                                  guest->entry_results.count, &stop.trap);
  for (size_t i = 0; !ws_stopped(stop) && i < guest->entry_results.count; i++) {
    ws_value_write(results, &guest->entry_results.items[i]);
    ws_write_byte(results, '\n');
    wasmtime_val_unroot(&guest->entry_results.items[i]);
  }
  return stop;
}

// A frame does not say which of several modules it is of.
static void undo_mark_hook(const ws_guest_t *guest, const ws_mark_hook_t *hook,
                           ws_outcome_t *outcome) {
  const ws_module_t *module = &ws_program_main(guest->program)->binary->module;
  for (size_t i = 0; hook->shifts.count && i < outcome->backtrace_depth; i++) {
    ws_backtrace_frame_t *frame = &outcome->backtrace[i];
    uint32_t defined = frame->function - module->imported_function_count;
    bool is_known = guest->modules.count == 1 && defined < hook->shifts.count &&
                    hook->shifts.items[defined] != WS_NONE && frame->offset != WS_NONE;
    frame->offset = is_known ? frame->offset - hook->shifts.items[defined] : WS_NONE;
  }
}

void ws_guest_execute(ws_guest_t *guest, ws_outcome_t *out_outcome) {
  const ws_program_t *program = guest->program;
  ws_stop_t stop = {0};
  guest->began_program = ws_program_is_component(program);
  if (ws_program_is_component(program)) stop = ws_component_run(guest, &out_outcome->exit_code);
  for (size_t i = 0; i < guest->modules.count && !ws_stopped(stop); i++) {
    bool is_main = i + 1 == guest->modules.count;
    stop = is_main ? run_main(guest, i, &out_outcome->results) : ws_preload(guest, i);
    out_outcome->module = program->modules.items[i].binary;
  }
  if (guest->inner_error) {
    wasmscope_status_destroy(
        ws_status_first(ws_engine_trap(stop.trap), ws_engine_error(stop.error)));
    stop = (ws_stop_t){.error = guest->inner_error};
    guest->inner_error = NULL;
  }
  if (ws_stopped(stop)) explain(guest, stop, out_outcome);
  for (size_t i = 0; i < guest->modules.count; i++) {
    undo_mark_hook(guest, &guest->modules.items[i].hook, out_outcome);
  }
  // Those of a counting module say nothing about the original.
  for (size_t i = 0; program->count_kind && i < out_outcome->backtrace_depth; i++) {
    ws_backtrace_frame_t *frame = &out_outcome->backtrace[i];
    if (ws_program_is_component(program)) frame->module = ws_counted_module_of(guest, *frame);
    frame->offset = WS_NONE;
  }
}
