// Generates __query_instruments. Globals cannot be indexed, so for them it is a tree of small
// functions, which engines compile in linear time and in parallel.
#include "instrument/counters/layout.h"
#include "wasm/edit/emit.h"

enum { FAN_OUT_LOG2 = 7, FAN_OUT = 1 << FAN_OUT_LOG2 };

typedef struct query_t {
  ws_editor_t *editor;
  const ws_storage_t *storage;
  const ws_envelope_t *envelope;
  uint32_t type;
  ws_writer_t code;
} query_t;

// One row of the tree. Its items are words if `shift` is 0, and otherwise the functions of the row
// below, each of which serves 2^shift words.
typedef struct row_t {
  uint32_t count;
  uint32_t shift;
  uint32_t first_function;
} row_t;

static uint32_t count_parents(uint32_t children) {
  return (children + FAN_OUT - 1) / FAN_OUT;
}

uint32_t ws_query_function_count(const ws_envelope_t *envelope) {
  uint32_t total = 0;
  for (uint32_t row = ws_envelope_word_count(envelope) + 1; row > 1; total += row) {
    row = count_parents(row);
  }
  return total;
}

uint64_t ws_word_at(const ws_writer_t *bytes, size_t offset) {
  uint64_t word = 0;
  for (size_t i = 0; i < WS_QUERY_WORD_SIZE && offset + i < bytes->size; i++) {
    word |= (uint64_t)bytes->data[offset + i] << 8 * i;
  }
  return word;
}

static void emit_word(query_t *query, uint32_t index) {
  const ws_envelope_t *envelope = query->envelope;
  if (index == 0) {
    ws_emit_i64(&query->code, ws_query_first_word(WS_QUERY_BYTES, ws_envelope_size(envelope)));
    return;
  }
  size_t offset = (size_t)(index - 1) * WS_QUERY_WORD_SIZE;
  size_t tail_offset = ws_envelope_size(envelope) - envelope->tail.size;
  if (offset < envelope->head.size) {
    ws_emit_i64(&query->code, ws_word_at(&envelope->head, offset));
  } else if (offset < tail_offset) {
    uint32_t slot = (uint32_t)((offset - envelope->head.size) / WS_QUERY_WORD_SIZE);
    ws_emit_slot(query->storage, slot, &query->code);
  } else {
    ws_emit_i64(&query->code, ws_word_at(&envelope->tail, offset - tail_offset));
  }
}

static void begin_function(query_t *query) {
  query->code.size = 0;
  ws_write_uleb(&query->code, 0);  // No locals.
}

static uint32_t end_function(query_t *query) {
  ws_emit(&query->code, WS_OP_END);
  return ws_editor_add_function(query->editor, query->type, &query->code);
}

// A switch over `count` items of a row, from `first` on. Any other index gives 0.
static uint32_t add_switch(query_t *query, row_t row, uint32_t first, uint32_t count) {
  ws_writer_t *code = &query->code;
  begin_function(query);
  for (uint32_t i = 0; i <= count; i++) ws_emit_block(code, WS_OP_BLOCK, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, 0);
  ws_emit_i32(code, row.shift);
  ws_emit(code, WS_OP_I32_SHR_U);
  ws_emit_i32(code, first);
  ws_emit(code, WS_OP_I32_SUB);
  ws_emit_indexed(code, WS_OP_BR_TABLE, count);
  for (uint32_t label = 0; label <= count; label++) ws_write_uleb(code, label);
  for (uint32_t item = first; item < first + count; item++) {
    ws_emit(code, WS_OP_END);
    if (row.shift == 0) {
      emit_word(query, item);
    } else {
      ws_emit_indexed(code, WS_OP_LOCAL_GET, 0);
      ws_emit_indexed(code, WS_OP_CALL, row.first_function + item);
    }
    ws_emit(code, WS_OP_RETURN);
  }
  ws_emit(code, WS_OP_END);
  ws_emit_i64(code, 0);
  return end_function(query);
}

static uint32_t add_tree(query_t *query) {
  row_t row = {.count = ws_envelope_word_count(query->envelope) + 1};
  while (row.count > 1) {
    row_t parents = {.count = count_parents(row.count), .shift = row.shift + FAN_OUT_LOG2};
    for (uint32_t first = 0; first < row.count; first += FAN_OUT) {
      uint32_t left = row.count - first;
      uint32_t function = add_switch(query, row, first, left < FAN_OUT ? left : FAN_OUT);
      if (first == 0) parents.first_function = function;
    }
    row = parents;
  }
  return row.first_function;
}

static uint32_t add_memory_reader(query_t *query) {
  ws_writer_t *code = &query->code;
  begin_function(query);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, 0);
  ws_emit_i32(code, 1);
  ws_emit(code, WS_OP_I32_SUB);
  ws_emit_indexed(code, WS_OP_LOCAL_TEE, 0);
  ws_emit_i32(code, ws_envelope_word_count(query->envelope));
  ws_emit(code, WS_OP_I32_LT_U);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, 0);
  ws_emit_i32(code, WS_QUERY_WORD_SIZE);
  ws_emit(code, WS_OP_I32_MUL);
  ws_emit_access(code, WS_OP_I64_LOAD, query->storage->memory, 0);
  ws_emit(code, WS_OP_RETURN);
  ws_emit(code, WS_OP_END);
  // Index 0 has wrapped round; anything else here is past the end.
  emit_word(query, 0);
  ws_emit_i64(code, 0);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, 0);
  ws_emit_i32(code, UINT32_MAX);
  ws_emit(code, WS_OP_I32_EQ);
  ws_emit(code, WS_OP_SELECT);
  return end_function(query);
}

uint32_t ws_query_add(ws_editor_t *editor, const ws_storage_t *storage,
                      const ws_envelope_t *envelope) {
  static const uint8_t i32 = WS_TYPE_I32;
  static const uint8_t i64 = WS_TYPE_I64;
  query_t query = {.editor = editor, .storage = storage, .envelope = envelope};
  query.type = ws_editor_add_type(editor, (ws_bytes_t){&i32, 1}, (ws_bytes_t){&i64, 1});
  uint32_t function =
      storage->medium == WS_MEDIUM_MEMORY ? add_memory_reader(&query) : add_tree(&query);
  ws_writer_release(&query.code);
  return function;
}
