#include "host/wasmtime/embedded/guest/instances.h"

#include "host/wasmtime/embedded/guest/marks.h"
#include "host/wasmtime/embedded/guest/memory_size.h"

static ws_stop_t failure(const char *message) {
  return (ws_stop_t){.error = wasmtime_error_new(message)};
}

bool ws_instance_function(wasmtime_context_t *context, const wasmtime_instance_t *instance,
                          ws_bytes_t name, wasmtime_func_t *out_function) {
  wasmtime_extern_t item;
  if (!wasmtime_instance_export_get(context, instance, (const char *)name.data, name.size, &item)) {
    return false;
  }
  bool is_function = item.kind == WASMTIME_EXTERN_FUNC;
  if (is_function) *out_function = item.of.func;
  wasmtime_extern_delete(&item);
  return is_function;
}

static ws_stop_t call_if_exported(wasmtime_context_t *context, const wasmtime_instance_t *instance,
                                  const char *name) {
  ws_stop_t stop = {0};
  wasmtime_func_t function;
  if (ws_instance_function(context, instance, ws_bytes_of(name), &function)) {
    stop.error = wasmtime_func_call(context, &function, NULL, 0, NULL, 0, &stop.trap);
  }
  return stop;
}

static ws_bytes_t counts_in(wasmtime_context_t *context, const wasmtime_instance_t *instance,
                            const ws_rewritten_t *rewritten) {
  const char *name = rewritten->memory_export;
  wasmtime_extern_t item;
  if (!*name || !wasmtime_instance_export_get(context, instance, name, strlen(name), &item)) {
    return (ws_bytes_t){0};
  }
  return (ws_bytes_t){wasmtime_memory_data(context, &item.of.memory), rewritten->data_size};
}

static ws_stop_t instantiate(ws_guest_t *guest, wasmtime_context_t *context, size_t index,
                             wasmtime_instance_t *out_instance) {
  const ws_guest_module_t *module = &guest->modules.items[index];
  const ws_module_t *original = &guest->program->modules.items[index].binary->module;
  if (ws_module_section(original, WS_SECTION_START)) guest->began_program = true;
  if (ws_module_export(original, "_initialize")) guest->began_initializer = true;
  ws_expect_memories(guest, original);
  ws_stop_t stop = {0};
  stop.error = wasmtime_instance_pre_instantiate(module->linked, context, out_instance, &stop.trap);
  if (!ws_stopped(stop))
    stop.error = ws_guest_listen_for_marks(guest, context, index, out_instance);
  if (ws_stopped(stop)) return stop;

  ws_guest_instance_t instance = {index, *out_instance,
                                  .counts = counts_in(context, out_instance, &module->rewritten)};
  pthread_mutex_lock(&guest->instances_lock);
  ws_status_t status = WS_PUSH(&guest->instances, instance);
  if (!status) status = ws_keep_memories(guest, context, original, out_instance);
  pthread_mutex_unlock(&guest->instances_lock);
  if (status) return failure(wasmscope_status_message(status));
  const char *start = module->rewritten.start_export;
  return *start ? call_if_exported(context, out_instance, start) : stop;
}

static ws_stop_t link_imports(ws_guest_t *guest, size_t index) {
  ws_guest_module_t *module = &guest->modules.items[index];
  return (ws_stop_t){
      .error = wasmtime_linker_instantiate_pre(guest->linker, module->compiled, &module->linked)};
}

ws_stop_t ws_instantiate_reactor(ws_guest_t *guest, size_t module,
                                 wasmtime_instance_t *out_instance) {
  ws_stop_t stop = link_imports(guest, module);
  if (!ws_stopped(stop)) stop = instantiate(guest, guest->context, module, out_instance);
  return ws_stopped(stop) ? stop : call_if_exported(guest->context, out_instance, "_initialize");
}

typedef struct command_export_t {
  ws_guest_t *guest;
  size_t module;
  ws_bytes_t name;
} command_export_t;

static wasm_trap_t *call_command(void *environment, wasmtime_caller_t *caller,
                                 wasmtime_val_raw_t *values, size_t count) {
  const command_export_t *export = environment;
  wasmtime_context_t *context = wasmtime_caller_context(caller);
  wasmtime_instance_t instance;
  wasmtime_func_t function;
  ws_stop_t stop = instantiate(export->guest, context, export->module, &instance);
  if (!ws_stopped(stop) && ws_instance_function(context, &instance, export->name, &function)) {
    stop.error = wasmtime_func_call_unchecked(context, &function, values, count, &stop.trap);
  }
  if (!stop.error) return stop.trap;
  export->guest->inner_error = stop.error;
  return wasmtime_trap_new("", 0);
}

static ws_stop_t define_command_export(command_export_t export, const wasm_functype_t *type) {
  command_export_t *environment = malloc(sizeof *environment);
  if (!environment) return failure("out of memory");
  *environment = export;
  ws_bytes_t module = export.guest->program->modules.items[export.module].link_name;
  return (ws_stop_t){.error = wasmtime_linker_define_func_unchecked(
                         export.guest->linker, (const char *)module.data, module.size,
                         (const char *)export.name.data, export.name.size, type, call_command,
                         environment, free)};
}

static ws_stop_t define_command(ws_guest_t *guest, size_t index) {
  const ws_module_t *module = &guest->program->modules.items[index].binary->module;
  wasm_exporttype_vec_t types;
  wasmtime_module_exports(guest->modules.items[index].compiled, &types);
  ws_stop_t stop = link_imports(guest, index);
  // Counting adds its exports after the module's own.
  for (size_t i = 0; i < module->exports.count && !ws_stopped(stop); i++) {
    if (module->exports.items[i].kind != WS_EXTERNAL_FUNCTION) continue;
    stop = define_command_export(
        (command_export_t){guest, index, module->exports.items[i].name},
        wasm_externtype_as_functype_const(wasm_exporttype_type(types.data[i])));
  }
  wasm_exporttype_vec_delete(&types);
  return stop;
}

ws_stop_t ws_preload(ws_guest_t *guest, size_t module) {
  const ws_program_module_t *preloaded = &guest->program->modules.items[module];
  if (ws_module_export(&preloaded->binary->module, "_start")) {
    return ws_module_export(&preloaded->binary->module, "_initialize")
               ? failure("a module cannot export both _start and _initialize")
               : define_command(guest, module);
  }
  wasmtime_instance_t instance;
  ws_stop_t stop = ws_instantiate_reactor(guest, module, &instance);
  if (ws_stopped(stop)) return stop;
  stop.error = wasmtime_linker_define_instance(guest->linker, guest->context,
                                               (const char *)preloaded->link_name.data,
                                               preloaded->link_name.size, &instance);
  return stop;
}
