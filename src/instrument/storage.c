// Chooses where the counters live, and adds that to the module.
#include "instrument/layout.h"

enum { PAGE_SIZE_LOG2 = 16 };

// A second memory comes last, because Node 20 cannot load one.
static ws_medium_t choose_medium(const ws_module_t *module, const ws_envelope_t *envelope) {
  uint64_t fixed_globals = (uint64_t)module->global_count + 1;
  if (module->function_types.count + ws_query_function_count(envelope) > WS_DEFINITION_LIMIT) {
    return WS_MEDIUM_MEMORY;
  }
  if (fixed_globals + envelope->slot_count <= WS_DEFINITION_LIMIT) return WS_MEDIUM_GLOBALS;
  bool pairs_fit = fixed_globals + (envelope->slot_count + 1) / 2 <= WS_DEFINITION_LIMIT;
  bool memory_is_new_feature = module->memories.count == 1;
  return pairs_fit && memory_is_new_feature ? WS_MEDIUM_VECTORS : WS_MEDIUM_MEMORY;
}

static void add_globals(ws_editor_t *editor, uint32_t slot_count, ws_storage_t *storage) {
  storage->clock_global = ws_editor_add_globals(editor, WS_TYPE_I64, 1);
  uint32_t room = WS_DEFINITION_LIMIT - storage->clock_global - 1;
  uint32_t pair_count = slot_count > room ? slot_count - room : 0;
  storage->single_count = slot_count - 2 * pair_count;
  ws_editor_add_globals(editor, WS_TYPE_I64, storage->single_count);
  ws_editor_add_globals(editor, WS_TYPE_V128, pair_count);
  if (pair_count > 0) ws_editor_use_feature(editor, "simd128");
}

static void add_memory(ws_editor_t *editor, const ws_envelope_t *envelope, ws_storage_t *storage) {
  storage->first_address = (uint32_t)envelope->head.size;
  storage->clock_address = ws_envelope_word_count(envelope) * WS_QUERY_WORD_SIZE;
  uint64_t pages = (storage->clock_address >> PAGE_SIZE_LOG2) + 1;
  ws_limits_t limits = {
      .minimum = pages, .maximum = pages, .has_maximum = true, .page_size_log2 = PAGE_SIZE_LOG2};
  storage->memory = ws_editor_add_memory(editor, limits);
  ws_editor_add_data(editor, storage->memory, 0, ws_writer_bytes(&envelope->head));
  ws_editor_add_data(editor, storage->memory,
                     (uint32_t)(ws_envelope_size(envelope) - envelope->tail.size),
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
                            const ws_envelope_t *envelope, bool needs_memory) {
  ws_storage_t storage = {
      .kind = kind,
      .medium = needs_memory ? WS_MEDIUM_MEMORY : choose_medium(module, envelope),
      .function_count = (uint32_t)module->bodies.count};
  if (storage.medium == WS_MEDIUM_MEMORY) {
    add_memory(editor, envelope, &storage);
  } else {
    add_globals(editor, envelope->slot_count, &storage);
  }
  return storage;
}
