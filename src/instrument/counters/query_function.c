// Generates __query_instruments. Globals cannot be indexed, so for them it is a tree of small
// functions, which engines compile in linear time and in parallel.
#include "instrument/counters/storage.h"

enum { FAN_OUT_LOG2 = 7, FAN_OUT = 1 << FAN_OUT_LOG2, WORD = WS_QUERY_WORD_SIZE };
enum { INDEX };  // The parameter.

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

// Of the head or the tail, padded with zeros.
static uint64_t word_at(const ws_writer_t *bytes, size_t offset) {
  uint64_t word = 0;
  for (size_t i = 0; i < WORD && offset + i < bytes->size; i++) {
    word |= (uint64_t)bytes->data[offset + i] << 8 * i;
  }
  return word;
}

static void emit_word(const ws_storage_t *storage, uint32_t index, ws_writer_t *code) {
  const ws_envelope_t *envelope = &storage->envelope;
  size_t offset = (size_t)(index - 1) * WORD;
  size_t tail_offset = ws_envelope_size(envelope) - envelope->tail.size;
  if (index == 0) {
    EMIT(code, I64(ws_query_first_word(WS_QUERY_BYTES, ws_envelope_size(envelope))));
  } else if (offset < envelope->head.size) {
    EMIT(code, I64(word_at(&envelope->head, offset)));
  } else if (offset < tail_offset) {
    ws_emit_slot(storage, (uint32_t)((offset - envelope->head.size) / WORD), code);
  } else {
    EMIT(code, I64(word_at(&envelope->tail, offset - tail_offset)));
  }
}

// A switch over `count` items of a row, from `first` on. Any other index gives 0.
static void emit_switch(const ws_storage_t *storage, row_t row, uint32_t first, uint32_t count,
                        ws_writer_t *code) {
  EMIT_AT_MOST(count + 1, code, for (uint32_t i = 0; i <= count; i++) BLOCK);
  EMIT(code, GET(INDEX), I32(row.shift), OP(I32_SHR_U), I32(first), OP(I32_SUB));
  EMIT(code, WITH(BR_TABLE, count));
  EMIT_AT_MOST(count + 1, code, for (uint32_t i = 0; i <= count; i++) ws_encode_u32(ROOM, i));
  EMIT(code, OP(END));
  for (uint32_t item = first; item < first + count; item++) {
    if (row.shift == 0) {
      emit_word(storage, item, code);
    } else {
      EMIT(code, GET(INDEX), CALL(row.first_function + item));
    }
    EMIT_AT_MOST(2, code, OP(RETURN), OP(END));
  }
  EMIT(code, I64(0));
}

// The functions come row by row, and the root is the last.
static void write_tree_function(const void *context, uint32_t first_function, uint32_t number,
                                ws_writer_t *code) {
  const ws_storage_t *storage = context;
  row_t row = {.count = ws_envelope_word_count(&storage->envelope) + 1};
  while (number >= count_parents(row.count)) {
    row = (row_t){count_parents(row.count), row.shift + FAN_OUT_LOG2, first_function};
    number -= row.count;
    first_function += row.count;
  }
  uint32_t first = number * FAN_OUT, left = row.count - first;
  ws_write_byte(code, 0);  // It has no locals.
  EMIT(code, emit_switch(storage, row, first, left < FAN_OUT ? left : FAN_OUT, code), OP(END));
}

static uint32_t add_tree(const ws_storage_t *storage) {
  ws_editor_t *editor = storage->editor;
  uint32_t type = ws_editor_add_type(editor, WS_I32, WS_I64);
  uint32_t count = ws_query_function_count(&storage->envelope);
  return ws_editor_add_late_functions(editor, type, count, write_tree_function, storage) + count -
         1;
}

// Gives the head, the slots and the records that exist so far from the memory, and then the tail.
static uint32_t add_memory_reader(const ws_storage_t *storage) {
  enum { STORED = INDEX + 1 };  // How many words that is.
  const ws_envelope_t *envelope = &storage->envelope;
  ws_writer_t *code = ws_editor_begin_function(storage->editor, 1, 0);
  EMIT(code, I32(0), ACCESS(I32_LOAD, storage->memory, WS_DATA_COUNTER_COUNT));
  EMIT(code, I32(storage->record_size / WORD), OP(I32_MUL));
  EMIT(code, I32(envelope->head.size / WORD + envelope->slot_count), OP(I32_ADD), SET(STORED));

  EMIT(code, GET(INDEX), OP(I32_EQZ), IF, GET(STORED), OP(I64_EXTEND_I32_U));
  EMIT(code, I64(ws_query_first_word(WS_QUERY_NOTHING, WORD)), OP(I64_MUL));
  EMIT(code, I64(ws_query_first_word(WS_QUERY_BYTES, envelope->tail.size)), OP(I64_ADD));
  EMIT(code, OP(RETURN), OP(END));

  EMIT(code, GET(INDEX), GET(STORED), OP(I32_LE_U), IF, GET(INDEX), I32(1), OP(I32_SUB));
  EMIT(code, I32(WORD), OP(I32_MUL), ACCESS(I64_LOAD, storage->memory, 0), OP(RETURN), OP(END));

  for (size_t offset = 0; offset < envelope->tail.size; offset += WORD) {
    EMIT(code, GET(INDEX), GET(STORED), OP(I32_SUB), I32(offset / WORD + 1), OP(I32_EQ));
    EMIT(code, RETURN_IF(I64(word_at(&envelope->tail, offset))));
  }
  EMIT(code, I64(0));
  return ws_editor_end_function(storage->editor, WS_I32, WS_I64);
}

uint32_t ws_query_add(const ws_storage_t *storage) {
  return storage->kind == WS_IN_MEMORY ? add_memory_reader(storage) : add_tree(storage);
}
