#include "host/wasmtime/embedded/guest/component.h"

#include "host/wasmtime/embedded/guest/cache.h"
#include "host/wasmtime/embedded/guest/counting.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "host/wasmtime/embedded/guest/image.h"

// Wasmtime takes any 0.2 version for this one.
#define RUN_INTERFACE "wasi:cli/run@0.2.0"
#define RUN_FUNCTION "run"

static ws_status_t find_run(ws_guest_component_t *component) {
  wasmtime_component_export_index_t *interface = wasmtime_component_get_export_index(
      component->compiled, NULL, RUN_INTERFACE, strlen(RUN_INTERFACE));
  if (interface) {
    component->run = wasmtime_component_get_export_index(component->compiled, interface,
                                                         RUN_FUNCTION, strlen(RUN_FUNCTION));
    wasmtime_component_export_index_delete(interface);
  }
  if (component->run) return WS_OK;
  return ws_error("the component is no WASI 0.2 command: it does not export wasi:cli/run@0.2");
}

// The C API checks imports only when it instantiates. A store that allows no instance stops that
// after the check, before any code runs.
static ws_status_t check_imports(const ws_guest_t *guest) {
  wasmtime_store_t *store = wasmtime_store_new(guest->engine, NULL, NULL);
  wasmtime_store_limiter(store, -1, -1, 0, -1, -1);
  wasmtime_component_instance_t instance;
  ws_status_t status = ws_engine_error(
      wasmtime_component_linker_instantiate(guest->component.linker, wasmtime_store_context(store),
                                            guest->component.compiled, &instance));
  wasmtime_store_delete(store);
  if (!status || !strstr(wasmscope_status_message(status), "resource limit exceeded")) {
    return status;
  }
  wasmscope_status_destroy(status);
  return WS_OK;
}

static ws_status_t link_imports(ws_guest_t *guest) {
  ws_guest_component_t *component = &guest->component;
  component->linker = wasmtime_component_linker_new(guest->engine);
  WS_TRY(ws_engine_error(wasmtime_component_linker_add_wasip2(component->linker)));
  if (ws_setting(&guest->program->settings, "http", false)) {
    wasmtime_context_set_wasi_http(guest->context);
    WS_TRY(ws_engine_error(wasmtime_component_linker_add_wasi_http(component->linker)));
  }
  if (ws_setting(&guest->program->settings, "unknown-imports-trap", false)) {
    WS_TRY(ws_engine_error(wasmtime_component_linker_define_unknown_imports_as_traps(
        component->linker, component->compiled)));
  }
  return check_imports(guest);
}

static ws_status_t compile(ws_guest_t *guest, ws_notices_t notices) {
  ws_guest_component_t *component = &guest->component;
  ws_bytes_t bytes = ws_writer_bytes(&guest->program->component);
  if (!guest->program->count_kind) {
    return ws_compile_component(guest, bytes, notices, &component->compiled);
  }
  WS_TRY(ws_count_component(guest));
  ws_status_t status = ws_compile_component(guest, ws_writer_bytes(&component->counting), notices,
                                            &component->compiled);
  if (!status) return WS_OK;
  // If the user's component is at fault, its own error has the right offsets.
  wasmtime_error_t *error =
      wasmtime_component_new(guest->engine, bytes.data, bytes.size, &component->compiled);
  return ws_status_first(ws_engine_error(error), status);
}

ws_status_t ws_component_prepare(ws_guest_t *guest, ws_notices_t notices) {
  ws_guest_component_t *component = &guest->component;
  WS_TRY(compile(guest, notices));
  WS_TRY(find_run(component));
  WS_TRY(link_imports(guest));
  return ws_find_component_elf(&component->elf);
}

ws_stop_t ws_component_run(ws_guest_t *guest, int *out_exit_code) {
  const ws_guest_component_t *component = &guest->component;
  wasmtime_component_instance_t instance;
  ws_stop_t stop = {.error = wasmtime_component_linker_instantiate(
                        component->linker, guest->context, component->compiled, &instance)};
  if (stop.error) return stop;
  wasmtime_component_func_t run;
  if (!wasmtime_component_instance_get_func(&instance, guest->context, component->run, &run)) {
    return (ws_stop_t){.error = wasmtime_error_new("its `run` is not a function")};
  }
  wasmtime_component_val_t result = {.kind = WASMTIME_COMPONENT_BOOL};
  stop.error = wasmtime_component_func_call(&run, guest->context, NULL, 0, &result, 1);
  if (stop.error) return stop;
  if (result.kind == WASMTIME_COMPONENT_RESULT) {
    *out_exit_code = !result.of.result.is_ok;
  } else {
    stop.error = wasmtime_error_new("its `run` does not return a result");
  }
  wasmtime_component_val_delete(&result);
  return stop;
}

void ws_component_release(ws_guest_component_t *component) {
  if (component->run) wasmtime_component_export_index_delete(component->run);
  if (component->linker) wasmtime_component_linker_delete(component->linker);
  if (component->compiled) wasmtime_component_delete(component->compiled);
  for (size_t i = 0; i < component->counted.count; i++) {
    ws_rewritten_release(&component->counted.items[i].rewritten);
  }
  WS_RELEASE(&component->counted);
  ws_writer_release(&component->counting);
}
