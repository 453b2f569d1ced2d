// Chooses where the counters live, and adds that to the module.
#include "instrument/counters/layout.h"

static bool globals_fit(const ws_module_t *module, const ws_envelope_t *envelope,
                        uint32_t slots_in_each) {
  uint64_t added = 1 + (envelope->slot_count + slots_in_each - 1) / slots_in_each;
  return module->global_count + added <= WS_DEFINITION_LIMIT &&
         module->function_types.count + ws_query_function_count(envelope) <= WS_DEFINITION_LIMIT;
}

ws_status_t ws_medium_choose(const ws_module_t *module, const ws_envelope_t *envelope,
                             wasmscope_storage_t wanted, ws_medium_t *out_medium) {
  *out_medium = WS_MEDIUM_MEMORY;
  if (wanted == WASMSCOPE_STORAGE_MEMORY) return WS_OK;
  // A second memory comes last, because Node 20 cannot load one.
  bool avoids_memory = wanted == WASMSCOPE_STORAGE_GLOBALS || module->memories.count == 1;
  if (globals_fit(module, envelope, 1)) {
    *out_medium = WS_MEDIUM_GLOBALS;
  } else if (avoids_memory && globals_fit(module, envelope, 2)) {
    *out_medium = WS_MEDIUM_VECTORS;
  } else if (wanted == WASMSCOPE_STORAGE_GLOBALS) {
    return ws_error(
        "with its %u counters in globals the module would pass engines' limits; use --storage "
        "memory",
        envelope->slot_count);
  }
  return WS_OK;
}

static void add_globals(ws_editor_t *editor, uint32_t slot_count, ws_storage_t *storage) {
  enum { SPARE_GLOBALS = 2 };  // Dumping at exit adds these afterwards.
  storage->clock_global = ws_editor_add_globals(editor, WS_TYPE_I64, 1);
  uint32_t room = WS_DEFINITION_LIMIT - storage->clock_global - 1;
  uint32_t pair_count = slot_count > room ? slot_count - room + SPARE_GLOBALS : 0;
  if (pair_count > slot_count / 2) pair_count = slot_count / 2;
  storage->single_count = slot_count - 2 * pair_count;
  ws_editor_add_globals(editor, WS_TYPE_I64, storage->single_count);
  ws_editor_add_globals(editor, WS_TYPE_V128, pair_count);
  if (pair_count > 0) ws_editor_use_feature(editor, "simd128");
}

static void add_memory(ws_editor_t *editor, const ws_envelope_t *envelope, uint32_t address,
                       ws_storage_t *storage) {
  storage->first_address = address + (uint32_t)envelope->head.size;
  storage->clock_address = address + ws_envelope_word_count(envelope) * WS_QUERY_WORD_SIZE;
  ws_limits_t limits = ws_fixed_memory(storage->clock_address + WS_QUERY_WORD_SIZE);
  storage->memory = ws_editor_add_memory(editor, limits);
  ws_editor_add_data(editor, storage->memory, address, ws_writer_bytes(&envelope->head));
  ws_editor_add_data(editor, storage->memory,
                     address + (uint32_t)(ws_envelope_size(envelope) - envelope->tail.size),
                     ws_writer_bytes(&envelope->tail));
  if (storage->memory > 0) ws_editor_use_feature(editor, "multimemory");
}

void ws_storage_announce(const ws_storage_t *storage, uint32_t slot_count, ws_notices_t notices) {
  if (storage->medium == WS_MEDIUM_GLOBALS) return;
  const char *where = "a memory of their own";
  if (storage->medium == WS_MEDIUM_VECTORS) {
    where = "globals of which some hold two; the engine must support SIMD";
  } else if (storage->memory == 1) {
    where = "a memory of their own; the engine must support multiple memories (Node 22 or later)";
  }
  ws_notice(notices,
            "with a global for each of its %u counters the module would pass engines' limits, so "
            "they are in %s",
            slot_count, where);
}

ws_storage_t ws_storage_add(ws_editor_t *editor, const ws_module_t *module, ws_count_kind_t kind,
                            const ws_envelope_t *envelope, ws_medium_t medium, uint32_t address) {
  ws_storage_t storage = {
      .kind = kind, .medium = medium, .function_count = (uint32_t)module->bodies.count};
  if (storage.medium == WS_MEDIUM_MEMORY) {
    add_memory(editor, envelope, address, &storage);
  } else {
    add_globals(editor, envelope->slot_count, &storage);
  }
  return storage;
}
