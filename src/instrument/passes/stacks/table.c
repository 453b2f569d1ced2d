#include "instrument/passes/stacks/table.h"

// Fewer displacements would let the contexts of a small module collide in the cache.
enum { LEAST_DISPLACEMENTS = 1 << 16 };

static uint32_t log2_above(uint32_t value) {
  return 32 - (uint32_t)__builtin_clz(value);
}

ws_context_table_t ws_context_table_add(ws_storage_t *storage, uint32_t spare_size) {
  uint32_t function_count = (uint32_t)storage->module->bodies.count;
  // Past the limit, each function can still get a context under the overflow marker.
  uint32_t capacity = WS_FIRST_CONTEXT + WS_CONTEXT_SITE_LIMIT + WS_CONTEXT_LIMIT + function_count;
  ws_context_table_t table = {storage->editor, .ranks = (uint32_t)storage->envelope.head.size};
  table.net_entries = table.ranks + function_count * WS_QUERY_WORD_SIZE;
  table.records =
      table.net_entries + WS_QUERY_WORD_SIZE - WS_FIRST_CONTEXT * WS_CONTEXT_RECORD_SIZE;
  table.stand_ins = capacity * WS_CONTEXT_RECORD_SIZE;
  table.clock = table.records + table.stand_ins + WS_FIRST_CONTEXT * WS_CONTEXT_RECORD_SIZE;
  table.buckets = table.clock + WS_QUERY_WORD_SIZE;
  table.bucket_count_log2 = log2_above(capacity + capacity / 2);
  table.plain = table.buckets + ((uint32_t)WS_HANDLE_SIZE << table.bucket_count_log2);
  table.cache =
      (table.plain + capacity * WS_HANDLE_SIZE + WS_CACHED_SIZE) & -(uint32_t)WS_CACHED_SIZE;
  table.displacement_mask = (1U << log2_above(function_count | (LEAST_DISPLACEMENTS - 1))) - 1;
  table.import_sites = table.cache + WS_CACHE_MASK + (table.displacement_mask + 1) * WS_CACHED_SIZE;
  table.spare = table.import_sites + (WS_IMPORT_DEPTH_LIMIT + 1) * sizeof(uint32_t);
  storage->record_size = WS_CONTEXT_RECORD_SIZE;
  ws_storage_add_memory(storage, table.spare + spare_size, storage->options->imports != NULL);
  table.memory = storage->memory;
  table.key = ws_editor_add_globals(storage->editor, WS_TYPE_I64, 1);
  return table;
}

static inline void emit_add(const ws_context_table_t *table, uint32_t context_local, uint32_t field,
                            int64_t amount, ws_writer_t *code) {
  uint32_t memory = table->memory, offset = table->records + field;
  EMIT(code, GET(context_local), GET(context_local), ACCESS(I64_LOAD, memory, offset));
  EMIT(code, I64(amount), OP(I64_ADD), ACCESS(I64_STORE, memory, offset));
}

void ws_emit_key_site(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, WITH(GLOBAL_GET, table->key), I64(32), OP(I64_SHR_U), OP(I32_WRAP_I64));
}

void ws_emit_key_parent(const ws_context_table_t *table, ws_writer_t *code) {
  EMIT(code, WITH(GLOBAL_GET, table->key), OP(I32_WRAP_I64), ws_emit_key_site(table, code),
       OP(I32_SUB));
}

// An empty entry has the key 0, which no call has: the overflow marker calls nothing itself.
void ws_emit_context_entry(const ws_context_table_t *table, uint32_t context_local,
                           uint32_t defined, ws_writer_t *code) {
  uint32_t displacement =
      (defined * WS_DISPLACEMENT_FACTOR & table->displacement_mask) * WS_CACHED_SIZE;
  uint32_t memory = table->memory;
  // Until it is set, the context's local has the place in the cache. Wasmtime would check the
  // bounds of each access if the cache's address were its offset.
  EMIT(code, WITH(GLOBAL_GET, table->key), OP(I32_WRAP_I64), I32(WS_CACHE_MASK), OP(I32_AND));
  EMIT(code, I32(table->cache + displacement), OP(I32_ADD), TEE(context_local));
  EMIT(code, ACCESS(I64_LOAD, memory, WS_CACHED_KEY), WITH(GLOBAL_GET, table->key), OP(I64_NE));
  ws_editor_mark_rare_if(table->editor, defined, code);
  EMIT(code, WITH(IF, WS_TYPE_I32), I32(defined), CALL(table->lookup_function), OP(ELSE));
  EMIT(code, GET(context_local), ACCESS(I32_LOAD, memory, WS_CACHED_CONTEXT), OP(END),
       SET(context_local));
  emit_add(table, context_local, WS_FIELD_CALLS, 1, code);
}

void ws_emit_calls(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                   ws_writer_t *code) {
  emit_add(table, context_local, WS_FIELD_CALLS, amount, code);
}

void ws_emit_instructions(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                          ws_writer_t *code) {
  emit_add(table, context_local, WS_FIELD_INSTRUCTIONS, amount, code);
}

void ws_emit_pending_instructions(const ws_context_table_t *table, uint32_t context_local,
                                  uint32_t pending_local, int64_t amount, ws_writer_t *code) {
  uint32_t memory = table->memory, offset = table->records + WS_FIELD_INSTRUCTIONS;
  EMIT(code, GET(context_local), GET(context_local), ACCESS(I64_LOAD, memory, offset));
  EMIT(code, GET(pending_local));
  if (amount) EMIT(code, I64(amount), OP(I64_ADD));
  EMIT(code, OP(I64_ADD), ACCESS(I64_STORE, memory, offset), I64(0), SET(pending_local));
}

void ws_emit_net_entries(const ws_context_table_t *table, int64_t change, ws_writer_t *code) {
  EMIT(code, I32(0), I32(0), ACCESS(I64_LOAD, table->memory, table->net_entries));
  EMIT(code, I64(change), OP(I64_ADD), ACCESS(I64_STORE, table->memory, table->net_entries));
}
