// Generates __query_instruments for stacks: the part of the memory that is in use, then the tail.
#include "instrument/passes/stacks/table.h"

enum { INDEX, WORDS_IN_USE };

static void emit_words_in_use(const ws_context_table_t *table, ws_writer_t *code) {
  ws_emit_i32(code, 0);
  ws_emit_access(code, WS_OP_I32_LOAD, table->memory, WS_DATA_COUNTER_COUNT);
  ws_emit_i32(code, WS_RECORD_SIZE / WS_QUERY_WORD_SIZE);
  ws_emit(code, WS_OP_I32_MUL);
  ws_emit_i32(code, (table->records + WS_FIRST_CONTEXT * WS_RECORD_SIZE) / WS_QUERY_WORD_SIZE);
  ws_emit(code, WS_OP_I32_ADD);
  ws_emit_indexed(code, WS_OP_LOCAL_SET, WORDS_IN_USE);
}

static void emit_first_word(const ws_envelope_t *envelope, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit(code, WS_OP_I32_EQZ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, WORDS_IN_USE);
  ws_emit(code, WS_OP_I64_EXTEND_I32_U);
  ws_emit_i64(code, ws_query_first_word(WS_QUERY_NOTHING, WS_QUERY_WORD_SIZE));
  ws_emit(code, WS_OP_I64_MUL);
  ws_emit_i64(code, ws_query_first_word(WS_QUERY_BYTES, envelope->tail.size));
  ws_emit(code, WS_OP_I64_ADD);
  ws_emit(code, WS_OP_RETURN);
  ws_emit(code, WS_OP_END);
}

static void emit_stored_word(const ws_context_table_t *table, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, WORDS_IN_USE);
  ws_emit(code, WS_OP_I32_LE_U);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit_i32(code, 1);
  ws_emit(code, WS_OP_I32_SUB);
  ws_emit_i32(code, WS_QUERY_WORD_SIZE);
  ws_emit(code, WS_OP_I32_MUL);
  ws_emit_access(code, WS_OP_I64_LOAD, table->memory, 0);
  ws_emit(code, WS_OP_RETURN);
  ws_emit(code, WS_OP_END);
}

static void emit_tail_word(const ws_envelope_t *envelope, uint32_t word, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, WORDS_IN_USE);
  ws_emit(code, WS_OP_I32_SUB);
  ws_emit_i32(code, word + 1);
  ws_emit(code, WS_OP_I32_EQ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_i64(code, ws_word_at(&envelope->tail, (size_t)word * WS_QUERY_WORD_SIZE));
  ws_emit(code, WS_OP_RETURN);
  ws_emit(code, WS_OP_END);
}

uint32_t ws_context_query_add(ws_editor_t *editor, const ws_context_table_t *table,
                              const ws_envelope_t *envelope) {
  static const uint8_t i32 = WS_TYPE_I32;
  static const uint8_t i64 = WS_TYPE_I64;
  static const uint8_t locals[] = {1, 1, WS_TYPE_I32};
  uint32_t type = ws_editor_add_type(editor, (ws_bytes_t){&i32, 1}, (ws_bytes_t){&i64, 1});
  ws_writer_t code = {0};
  ws_write_bytes(&code, (ws_bytes_t){locals, sizeof locals});
  emit_words_in_use(table, &code);
  emit_first_word(envelope, &code);
  emit_stored_word(table, &code);
  for (uint32_t word = 0; (size_t)word * WS_QUERY_WORD_SIZE < envelope->tail.size; word++) {
    emit_tail_word(envelope, word, &code);
  }
  ws_emit_i64(&code, 0);
  ws_emit(&code, WS_OP_END);
  uint32_t function = ws_editor_add_function(editor, type, &code);
  ws_writer_release(&code);
  return function;
}
