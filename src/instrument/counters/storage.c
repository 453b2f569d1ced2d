// Chooses where the counters live, and adds that to the module.
#include "instrument/counters/storage.h"

#include "instrument/counters/helper.h"

// Cranelift's alias analysis tracks each global apart, and goes over all that a function uses on
// every visit to one of its blocks. V8 sets up each global as an instance starts.
enum { SLOW_IN_A_FUNCTION = 1000, SLOW_IN_A_MODULE = 250000 };

bool ws_shares_memory(const ws_module_t *module) {
  for (size_t i = 0; i < module->memories.count; i++) {
    if (module->memories.items[i].limits.is_shared) return true;
  }
  return false;
}

static bool starts_threads(const ws_module_t *module) {
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    if (ws_bytes_are(import->module, "wasi") && ws_bytes_are(import->name, "thread-spawn"))
      return true;
  }
  return false;
}

ws_status_t ws_storage_start(ws_storage_t *storage, uint32_t placement_version,
                             uint32_t block_counter_count) {
  const ws_module_t *module = storage->module;
  for (size_t i = 0; storage->options->imports && i < module->imports.count; i++) {
    if (!ws_bytes_are(module->imports.items[i].module, WS_IMPORTS_MODULE)) continue;
    return ws_error("it imports from '%s', as its counting copy must", WS_IMPORTS_MODULE);
  }
  WS_TRY(ws_aside_finish(&storage->hashing));
  ws_counters_t identity = {
      .kind = storage->options->kind,
      .placement_version = placement_version,
      .hash = storage->hash,
      .code_hash = storage->code_hash,
      .code_offset = module->code_offset,
      .imported_function_count = module->imported_function_count,
      .shares_memory = ws_shares_memory(module),
      .lacks_threads = storage->options->is_dumped && starts_threads(module),
      .traits = storage->traits,
      .choices = storage->choices,
  };
  return ws_envelope_create(&identity, (uint32_t)module->bodies.count, block_counter_count,
                            &storage->envelope);
}

void ws_storage_add_memory(ws_storage_t *storage, uint32_t size, bool is_imported) {
  ws_editor_t *editor = storage->editor;
  ws_imported_t *imported = storage->imported;
  if (is_imported) {
    imported->form = WS_IMPORTS_MEMORY;
    imported->size = size;
    ws_editor_import_memories(editor, WS_IMPORTS_MODULE, &imported->data);
  }
  storage->kind = WS_IN_MEMORY;
  storage->size = size;
  ws_limits_t limits = ws_fixed_memory(imported->address + size);
  limits.has_maximum = !storage->can_grow || storage->options->memory_maximum;
  if (storage->options->memory_maximum) limits.maximum = storage->options->memory_maximum;
  storage->memory = imported->heap.is_outside ? (uint32_t)storage->module->memories.count
                                              : ws_editor_add_memory(editor, limits);
  ws_editor_add_data(editor, storage->memory, imported->address,
                     ws_writer_bytes(&storage->envelope.head));
  if (storage->memory > 0 && !imported->heap.is_outside)
    ws_editor_use_feature(editor, "multimemory");
}

// The memory holds a whole counters file, and then the clock. `*out_size` is that of both.
static ws_status_t lay_out_memory(ws_storage_t *storage, bool is_imported, uint32_t *out_size) {
  const ws_envelope_t *envelope = &storage->envelope;
  uint32_t address = is_imported ? storage->options->imports->free_address : 0;
  uint64_t size = ((uint64_t)ws_envelope_word_count(envelope) + 1) * WS_QUERY_WORD_SIZE;
  if (is_imported && address + size > INT32_MAX) {
    return ws_error("the counters of all modules would pass 2 GiB");
  }
  storage->imported->address = address;
  storage->first_address = address + (uint32_t)envelope->head.size;
  storage->clock_address = address + (uint32_t)size - WS_QUERY_WORD_SIZE;
  *out_size = (uint32_t)size;
  return WS_OK;
}

static uint32_t tail_address(const ws_storage_t *storage) {
  return storage->first_address + storage->envelope.slot_count * WS_QUERY_WORD_SIZE;
}

static ws_status_t add_slots_in_memory(ws_storage_t *storage, bool is_imported) {
  uint32_t size = 0;
  WS_TRY(lay_out_memory(storage, is_imported, &size));
  ws_storage_add_memory(storage, size, is_imported);
  storage->size = (uint32_t)ws_envelope_size(&storage->envelope);
  ws_editor_add_data(storage->editor, storage->memory, tail_address(storage),
                     ws_writer_bytes(&storage->envelope.tail));
  return WS_OK;
}

static ws_status_t add_slots_in_helper(ws_storage_t *storage) {
  ws_imported_t *imported = storage->imported;
  WS_TRY(lay_out_memory(storage, true, &imported->size));
  imported->form = WS_IMPORTS_HELPER;
  storage->kind = WS_IN_HELPER;
  ws_write_host_data(&imported->data, imported->address, ws_writer_bytes(&storage->envelope.head));
  ws_write_host_data(&imported->data, tail_address(storage),
                     ws_writer_bytes(&storage->envelope.tail));
  return ws_helper_add(storage);
}

static void add_slots_in_globals(ws_storage_t *storage, ws_storage_kind_t kind) {
  enum { SPARE_GLOBALS = 2 };  // Dumping at exit adds these afterwards.
  uint32_t slot_count = storage->envelope.slot_count;
  storage->kind = kind;
  storage->clock_global = ws_editor_add_globals(storage->editor, WS_TYPE_I64, 1);
  uint32_t room = WS_DEFINITION_LIMIT - storage->clock_global - 1;
  uint32_t pair_count = slot_count > room ? slot_count - room + SPARE_GLOBALS : 0;
  if (pair_count > slot_count / 2) pair_count = slot_count / 2;
  storage->single_count = slot_count - 2 * pair_count;
  ws_editor_add_globals(storage->editor, WS_TYPE_I64, storage->single_count);
  ws_editor_add_globals(storage->editor, WS_TYPE_V128, pair_count);
  if (pair_count > 0) ws_editor_use_feature(storage->editor, "simd128");
}

// False if there would be more than engines without multiple memories accept.
static bool import_slots_as_globals(ws_storage_t *storage) {
  enum { OLD_IMPORT_LIMIT = 100000 };
  uint32_t count = 1 + storage->envelope.slot_count;
  if (storage->module->imports.count + count > OLD_IMPORT_LIMIT ||
      storage->module->global_count + count > WS_DEFINITION_LIMIT) {
    return false;
  }
  *storage->imported = (ws_imported_t){.form = WS_IMPORTS_GLOBALS, .size = count};
  ws_write_bytes(&storage->imported->data, ws_writer_bytes(&storage->envelope.head));
  storage->clock_global = ws_editor_import_globals(storage->editor, WS_IMPORTS_MODULE, count);
  storage->single_count = count - 1;
  return true;
}

static bool globals_fit(const ws_storage_t *storage, uint32_t slots_in_each) {
  uint64_t globals = 1 + (storage->envelope.slot_count + slots_in_each - 1) / slots_in_each;
  uint32_t functions = ws_query_function_count(&storage->envelope);
  return storage->module->global_count + globals <= WS_DEFINITION_LIMIT &&
         storage->module->function_types.count + functions <= WS_DEFINITION_LIMIT;
}

// Whether a memory is both quicker than globals and sure to load.
static bool suits_memory(const ws_storage_t *storage, uint32_t block_counter_count) {
  const ws_rewrite_options_t *options = storage->options;
  bool is_large =
      block_counter_count >= SLOW_IN_A_MODULE || storage->most_in_a_function >= SLOW_IN_A_FUNCTION;
  return is_large && options->storage == WASMSCOPE_STORAGE_AUTO && !options->imports &&
         (storage->module->memories.count != 1 || options->is_in_component);
}

// It takes what the most engines can load, among what the options allow.
ws_status_t ws_storage_add(ws_storage_t *storage, uint32_t placement_version,
                           uint32_t block_counter_count) {
  WS_TRY(ws_storage_start(storage, placement_version, block_counter_count));
  const ws_rewrite_options_t *options = storage->options;
  size_t memory_count = storage->module->memories.count;
  bool imports_memory =
      options->imports && (options->imports->has_multiple_memories || !memory_count);
  if (imports_memory || options->for_host || options->storage == WASMSCOPE_STORAGE_MEMORY ||
      suits_memory(storage, block_counter_count)) {
    return add_slots_in_memory(storage, imports_memory);
  }
  if (options->imports)
    return import_slots_as_globals(storage) ? WS_OK : add_slots_in_helper(storage);
  storage->is_forced = !globals_fit(storage, 1);
  // A second memory comes last, because Node 20 cannot load one.
  bool wants_globals = options->storage == WASMSCOPE_STORAGE_GLOBALS;
  if (!storage->is_forced || ((wants_globals || memory_count == 1) && globals_fit(storage, 2))) {
    add_slots_in_globals(storage, storage->is_forced ? WS_IN_VECTORS : WS_IN_GLOBALS);
    return WS_OK;
  }
  if (!wants_globals) return add_slots_in_memory(storage, false);
  return ws_error(
      "with its %u counters in globals the module would pass engines' limits; use --storage memory",
      storage->envelope.slot_count);
}

static void announce_limit(const ws_storage_t *storage) {
  const char *where = "a memory of their own";
  if (storage->kind == WS_IN_VECTORS) {
    where = "globals of which some hold two; the engine must support SIMD";
  } else if (storage->memory == 1) {
    where = "a memory of their own; the engine must support multiple memories (Node 22 or later)";
  }
  ws_notice(storage->options->notices,
            "with a global for each of its %u counters the module would pass engines' limits, so "
            "they are in %s",
            storage->envelope.slot_count, where);
}

void ws_storage_announce(const ws_storage_t *storage) {
  if (storage->is_forced) announce_limit(storage);
  if (storage->options->storage != WASMSCOPE_STORAGE_AUTO || !storage->most_in_a_function) return;
  if (storage->kind == WS_IN_MEMORY && !storage->is_forced && storage->memory == 1) {
    ws_notice(storage->options->notices,
              "the counters are in a second memory, since Wasmtime is slow to compile so many "
              "globals; for jco on Node 20, use --storage globals");
  }
  if (storage->kind == WS_IN_MEMORY || storage->most_in_a_function < SLOW_IN_A_FUNCTION) return;
  ws_notice(storage->options->notices,
            "a function has %u counters in globals, which Wasmtime is slow to compile; for it, or "
            "any engine with multiple memories, use --storage memory",
            storage->most_in_a_function);
}
