#include "host/wasmtime/embedded/guest/memory_size.h"

static const ws_export_t *export_of_memory(const ws_module_t *module, size_t index) {
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind == WS_EXTERNAL_MEMORY && export->index == index) return export;
  }
  return NULL;
}

// Wasmtime makes shared memories itself whatever it is told.
static bool hides_a_memory(const ws_program_t *program) {
  bool hides = ws_program_is_component(program);
  for (size_t i = 0; i < program->modules.count; i++) {
    const ws_module_t *module = &program->modules.items[i].binary->module;
    for (size_t at = 0; at < module->memories.count; at++) {
      const ws_memory_t *memory = &module->memories.items[at];
      if (memory->limits.is_shared) return false;
      hides |= !memory->is_imported && !export_of_memory(module, at);
    }
  }
  return hides;
}

static bool is_declared(const ws_module_t *module, const wasm_memorytype_t *type) {
  uint64_t maximum = 0;
  bool has_maximum = wasmtime_memorytype_maximum(type, &maximum);
  for (size_t i = 0; i < module->memories.count; i++) {
    ws_limits_t limits = module->memories.items[i].limits;
    if (!module->memories.items[i].is_imported &&
        limits.minimum == wasmtime_memorytype_minimum(type) && limits.has_maximum == has_maximum &&
        (!has_maximum || limits.maximum == maximum)) {
      return true;
    }
  }
  return false;
}

// Counters have memories too, which come after a module's own.
static bool is_guests(void *context, const wasm_memorytype_t *type) {
  ws_guest_t *guest = context;
  const ws_program_t *program = guest->program;
  if (!ws_program_is_component(program) && guest->expected_memories == 0) return false;
  for (size_t i = 0; i < program->modules.count; i++) {
    if (!is_declared(&program->modules.items[i].binary->module, type)) continue;
    guest->expected_memories -= guest->expected_memories > 0;
    return true;
  }
  return false;
}

// Then Wasmtime must make them, and their size stays unknown.
static bool has_memory_settings(const ws_settings_t *settings) {
  return ws_setting(settings, "pooling-allocator", false) ||
         ws_setting(settings, "memory-init-cow", false) ||
         ws_setting_given(settings, "memory-reservation") ||
         ws_setting_given(settings, "static-memory-maximum-size");
}

void ws_measure_memories(ws_guest_t *guest, wasm_config_t *config) {
  ws_memory_watcher_t *watcher = &guest->watcher;
  if (!watcher->see && !hides_a_memory(guest->program)) return;
  watcher->is_measured = is_guests;
  watcher->context = guest;
  if (!watcher->see && !has_memory_settings(&guest->program->settings))
    ws_watch_memories(config, watcher);
}

void ws_expect_memories(ws_guest_t *guest, const ws_module_t *module) {
  guest->expected_memories = 0;
  for (size_t i = 0; i < module->memories.count; i++)
    guest->expected_memories += !module->memories.items[i].is_imported;
}

ws_status_t ws_keep_memories(ws_guest_t *guest, wasmtime_context_t *context,
                             const ws_module_t *module, const wasmtime_instance_t *instance) {
  for (size_t i = 0; !guest->watcher.is_measured && i < module->memories.count; i++) {
    const ws_export_t *export = export_of_memory(module, i);
    if (!export || module->memories.items[i].is_imported) continue;
    WS_TRY(WS_RESERVE(&guest->memories, guest->memories.count + 1));
    guest->memories.count += wasmtime_instance_export_get(
        context, instance, (const char *)export->name.data, export->name.size,
        &guest->memories.items[guest->memories.count]);
  }
  return WS_OK;
}

ws_memory_size_t ws_guest_memory_size(const ws_guest_t *guest) {
  ws_memory_size_t size = {guest->watcher.bytes, guest->watcher.count + guest->memories.count};
  for (size_t i = 0; i < guest->memories.count; i++) {
    const wasmtime_extern_t *item = &guest->memories.items[i];
    size.bytes += item->kind == WASMTIME_EXTERN_MEMORY
                      ? wasmtime_memory_data_size(guest->context, &item->of.memory)
                      : wasmtime_sharedmemory_data_size(item->of.sharedmemory);
  }
  return size;
}
