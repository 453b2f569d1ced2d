#include "instrument/passes/stacks/table.h"

enum { PAIR_SIZE = 2 * WS_HANDLE_SIZE };

// Fewer displacements would let the contexts of a small module collide in the cache.
enum { LEAST_DISPLACEMENTS = 1 << 16 };

static uint32_t log2_above(uint32_t value) {
  return 32 - (uint32_t)__builtin_clz(value);
}

static ws_context_table_t lay_out(const ws_envelope_t *envelope, uint32_t spare_size) {
  uint32_t function_count = envelope->slot_count - 1;
  // Past the limit, each function can still get a context under the overflow marker.
  uint32_t capacity = WS_FIRST_CONTEXT + WS_CONTEXT_LIMIT + function_count;
  ws_context_table_t table = {.ranks = (uint32_t)envelope->head.size};
  table.net_entries = table.ranks + function_count * WS_QUERY_WORD_SIZE;
  table.records = table.net_entries + WS_QUERY_WORD_SIZE - WS_FIRST_CONTEXT * WS_RECORD_SIZE;
  table.clock = table.records + capacity * WS_RECORD_SIZE;
  table.buckets = table.clock + WS_QUERY_WORD_SIZE;
  table.bucket_count_log2 = log2_above(capacity + capacity / 2);
  table.cache = table.buckets + ((uint32_t)WS_HANDLE_SIZE << table.bucket_count_log2);
  table.displacement_mask = (1U << log2_above(function_count | (LEAST_DISPLACEMENTS - 1))) - 1;
  table.spare = table.cache + capacity * WS_RECORD_SIZE + (table.displacement_mask + 1) * PAIR_SIZE;
  table.size = table.spare + spare_size;
  return table;
}

ws_context_table_t ws_context_table_add(ws_editor_t *editor, const ws_envelope_t *envelope,
                                        uint32_t spare_size) {
  ws_context_table_t table = lay_out(envelope, spare_size);
  table.memory = ws_editor_add_memory(editor, ws_fixed_memory(table.size));
  ws_editor_add_data(editor, table.memory, 0, ws_writer_bytes(&envelope->head));
  if (table.memory > 0) ws_editor_use_feature(editor, "multimemory");
  return table;
}

void ws_context_table_announce(const ws_context_table_t *table, ws_notices_t notices) {
  if (table->memory != 1) return;
  ws_notice(notices,
            "the stacks are kept in a second memory; the engine must support multiple memories "
            "(Node 22 or later)");
}

static void emit_add(const ws_context_table_t *table, uint32_t context_local, uint32_t field,
                     int64_t amount, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, context_local);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, context_local);
  ws_emit_access(code, WS_OP_I64_LOAD, table->memory, table->records + field);
  ws_emit_i64(code, (uint64_t)amount);
  ws_emit(code, WS_OP_I64_ADD);
  ws_emit_access(code, WS_OP_I64_STORE, table->memory, table->records + field);
}

// An odd factor keeps them distinct, and scatters neighbours.
static uint32_t displacement_of(const ws_context_table_t *table, uint32_t defined) {
  return (defined * 0x9e3779b1U & table->displacement_mask) * PAIR_SIZE;
}

// An empty pair has the parent 0, which no call has: the overflow marker calls nothing itself.
void ws_emit_context_entry(const ws_context_table_t *table, uint32_t parent_local,
                           uint32_t context_local, uint32_t defined, ws_writer_t *code) {
  uint32_t displacement = displacement_of(table, defined);
  ws_emit_indexed(code, WS_OP_LOCAL_TEE, parent_local);
  ws_emit_access(code, WS_OP_I32_LOAD, table->memory, table->cache + displacement);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, parent_local);
  ws_emit(code, WS_OP_I32_EQ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_I32);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, parent_local);
  ws_emit_access(code, WS_OP_I32_LOAD, table->memory, table->cache + displacement + WS_HANDLE_SIZE);
  ws_emit(code, WS_OP_ELSE);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, parent_local);
  ws_emit_i32(code, defined);
  ws_emit_i32(code, displacement);
  ws_emit_indexed(code, WS_OP_CALL, table->lookup_function);
  ws_emit(code, WS_OP_END);
  ws_emit_indexed(code, WS_OP_LOCAL_SET, context_local);
  emit_add(table, context_local, WS_RECORD_CALLS, 1, code);
}

void ws_emit_instructions(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                          ws_writer_t *code) {
  emit_add(table, context_local, WS_RECORD_INSTRUCTIONS, amount, code);
}

void ws_emit_net_entries(const ws_context_table_t *table, int64_t change, ws_writer_t *code) {
  ws_emit_i32(code, 0);
  ws_emit_i32(code, 0);
  ws_emit_access(code, WS_OP_I64_LOAD, table->memory, table->net_entries);
  ws_emit_i64(code, (uint64_t)change);
  ws_emit(code, WS_OP_I64_ADD);
  ws_emit_access(code, WS_OP_I64_STORE, table->memory, table->net_entries);
}
