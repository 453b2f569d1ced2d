// A component shows its host no core instance, and cannot be called after a trap or an exit. So
// wasmscope maps all memories itself, and knows each module's counters by their memory's maximum.
#include "host/wasmtime/embedded/guest/counting.h"

#include "host/wasmtime/embedded/guest/errors.h"
#include "instrument/passes/heap/heap.h"
#include "wasm/edit/component_copy.h"

enum { WASM_PAGE = 65536 };
// In pages. Counters stay below the first, and a 32-bit memory below the second.
enum { LEAST_MARK = 1 << 15, MARK_LIMIT = 1 << 16 };

// A heap's counters are large and grow, so the store has no limit, and the copy keeps to it itself.
static ws_status_t limit_memories(const ws_module_t *module, uint64_t limit,
                                  ws_heap_options_t *heap) {
  for (size_t i = 0; i < module->memories.count; i++) {
    ws_limits_t limits = module->memories.items[i].limits;
    if (limits.minimum <= limit >> limits.page_size_log2) continue;
    return ws_error("a memory starts larger than -W max-memory-size allows");
  }
  heap->memory_limit = limit == UINT64_MAX ? 0 : limit + !limit;
  return WS_OK;
}

// Without notices, which would be about a copy that the user never sees.
static ws_status_t add_counters(const ws_guest_t *guest, const ws_binary_t *binary,
                                ws_rewrite_options_t options, ws_rewritten_t *out_rewritten) {
  const ws_module_t *original = &binary->module;
  // So that an error is about the user's module, at its own offsets.
  WS_TRY(ws_engine_error(
      wasmtime_module_validate(guest->engine, original->bytes.data, original->bytes.size)));
  options.kind = guest->program->count_kind;
  options.guide = guest->program->guide;
  options.heap = guest->program->heap;
  options.heap.path = binary->path;
  options.heap.may_lack_allocator = guest->program->modules.count > 1;
  uint64_t limit = ws_setting(&guest->program->settings, "max-memory-size", UINT64_MAX);
  if (options.kind == WS_COUNT_HEAP) WS_TRY(limit_memories(original, limit, &options.heap));
  WS_TRY(ws_rewrite(original, &options, out_rewritten));
  size_t needed = (out_rewritten->data_size + WASM_PAGE - 1) / WASM_PAGE * WASM_PAGE;
  if (needed <= limit || options.kind == WS_COUNT_HEAP) return WS_OK;
  return ws_error("its counters take %zu bytes, which -W max-memory-size forbids", needed);
}

ws_status_t ws_count_module(const ws_guest_t *guest, const ws_binary_t *original,
                            ws_rewritten_t *out_rewritten) {
  ws_rewrite_options_t options = {.for_host = true,
                                  .runs_alone = guest->program->modules.count == 1};
  return add_counters(guest, original, options, out_rewritten);
}

ws_status_t ws_check_allocators(const ws_guest_t *guest) {
  bool has_allocator = guest->program->count_kind != WS_COUNT_HEAP;
  for (size_t i = 0; i < guest->modules.count; i++) {
    has_allocator |= guest->modules.items[i].rewritten.has_allocator;
  }
  for (size_t i = 0; i < guest->component.counted.count; i++) {
    has_allocator |= guest->component.counted.items[i].rewritten.has_allocator;
  }
  return has_allocator ? WS_OK : ws_no_allocator(&guest->program->heap);
}

static ws_status_t see_memory(void *context, uint8_t *start, size_t maximum) {
  ws_guest_t *guest = context;
  for (size_t i = 0; i < guest->component.counted.count; i++) {
    const ws_counted_module_t *module = &guest->component.counted.items[i];
    if (maximum != (size_t)module->mark * WASM_PAGE) continue;
    // The counters can be read from now on, which is before the module has stored their head.
    memcpy(start, module->rewritten.head.data, module->rewritten.head.size);
    ws_guest_instance_t instance = {.module = i, .counts = {start, module->rewritten.data_size}};
    pthread_mutex_lock(&guest->instances_lock);
    ws_status_t status = WS_PUSH(&guest->instances, instance);
    pthread_mutex_unlock(&guest->instances_lock);
    return status;
  }
  return WS_OK;
}

void ws_watch_core_instances(ws_guest_t *guest, wasm_config_t *config) {
  guest->watcher.see = see_memory;
  guest->watcher.context = guest;
  ws_watch_memories(config, &guest->watcher);
}

// Gives each module a maximum that no memory of the guest has.
static ws_status_t choose_marks(const ws_program_t *program, ws_counted_module_t *counted) {
  bool is_taken[MARK_LIMIT] = {false};
  for (size_t i = 0; i < program->modules.count; i++) {
    const ws_module_t *module = &program->modules.items[i].binary->module;
    for (size_t j = 0; j < module->memories.count; j++) {
      ws_limits_t limits = module->memories.items[j].limits;
      uint64_t pages = limits.page_size_log2 ? limits.maximum : limits.maximum / WASM_PAGE;
      if (limits.has_maximum && pages < MARK_LIMIT) is_taken[pages] = true;
    }
  }
  uint32_t mark = LEAST_MARK;
  for (size_t i = 0; i < program->modules.count; i++) {
    while (mark < MARK_LIMIT && is_taken[mark]) mark++;
    if (mark == MARK_LIMIT) return ws_error("it has too many memories to be counted");
    counted[i].mark = mark++;
  }
  return WS_OK;
}

static ws_status_t write_module(void *context, size_t number, ws_writer_t *output) {
  const ws_guest_t *guest = context;
  const ws_binary_t *binary = guest->program->modules.items[number].binary;
  ws_counted_module_t *module = &guest->component.counted.items[number];
  ws_rewrite_options_t options = {.storage = WASMSCOPE_STORAGE_MEMORY,
                                  .memory_maximum = module->mark};
  WS_TRY(ws_status_prefix(add_counters(guest, binary, options, &module->rewritten),
                          "core module %s", binary->name));
  ws_write_bytes(output, ws_writer_bytes(&module->rewritten.bytes));
  ws_writer_release(&module->rewritten.bytes);
  return WS_OK;
}

ws_status_t ws_count_component(ws_guest_t *guest) {
  const ws_program_t *program = guest->program;
  WS_TRY(WS_RESIZE(&guest->component.counted, program->modules.count));
  WS_TRY(choose_marks(program, guest->component.counted.items));
  WS_TRY(ws_component_replace_modules(ws_writer_bytes(&program->component), write_module, guest,
                                      &guest->component.counting));
  return ws_check_allocators(guest);
}

static bool holds_frame(const ws_core_module_t *core, ws_backtrace_frame_t frame) {
  uint32_t offset = frame.offset - core->offset;
  if (offset >= core->bytes.size) return false;
  ws_module_t module;
  ws_status_t status = ws_module_read(core->bytes, &module);
  bool holds = !status && ws_module_function_at(&module, offset) == frame.function;
  if (!status) ws_module_release(&module);
  wasmscope_status_destroy(status);
  return holds;
}

uint32_t ws_counted_module_of(const ws_guest_t *guest, ws_backtrace_frame_t frame) {
  ws_core_modules_t cores;
  wasmscope_status_destroy(ws_component_read(ws_writer_bytes(&guest->component.counting), &cores));
  uint32_t found = WS_NONE;
  for (uint32_t i = 0; i < cores.count; i++) {
    size_t own_count = guest->program->modules.items[i].binary->module.function_types.count;
    if (frame.function < own_count && holds_frame(&cores.items[i], frame)) found = i;
  }
  WS_RELEASE(&cores);
  return found;
}
