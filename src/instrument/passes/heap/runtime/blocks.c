#include "instrument/passes/heap/runtime/blocks.h"

#include "instrument/passes/heap/runtime/unknown_frees.h"

// The blocks come first, and as many bytes of buckets follow. So doubling moves no block, and finds
// its new buckets in memory that is still zero.
enum { FIRST_CAPACITY = WS_HEAP_PAGE, CAPACITY_LIMIT = 1 << 30, BUCKET_SIZE = 4 };

void ws_emit_block_access(const ws_heap_runtime_t *runtime, bool stores, uint32_t field,
                          ws_writer_t *code) {
  if (runtime->is_wide) {
    EMIT(code, stores ? STORE64(field) : LOAD64(field));
    return;
  }
  ws_emit_access(code, stores ? WS_OP_I64_STORE32 : WS_OP_I64_LOAD32_U, runtime->memory,
                 WS_BLOCK_ADDRESS + (field - WS_BLOCK_ADDRESS) / 2);
}

// Each page of 4 KiB starts at a bucket of its own choosing, and takes one for every 16 bytes.
static void emit_bucket(const ws_heap_runtime_t *runtime, uint32_t address, ws_writer_t *code) {
  EMIT(code, GET(address), I64(12), OP(I64_SHR_U), OP(I32_WRAP_I64), I32(0x9e3779b1), OP(I32_MUL));
  EMIT(code, I32(4), OP(I32_SHR_U), GET(address), I64(2), OP(I64_SHR_U), OP(I32_WRAP_I64),
       OP(I32_ADD));
  EMIT(code, WORD(WS_AT_BUCKET_MASK), OP(I32_AND), WORD(WS_AT_CAPACITY), PLUS(runtime->blocks));
  EMIT(code, OP(I32_ADD));
}

void ws_emit_is_full(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  EMIT(code, WORD(WS_AT_BLOCKS_SIZE), WORD(WS_AT_CAPACITY), OP(I32_XOR), WORD(WS_AT_FREE_BLOCK));
  EMIT(code, OP(I32_OR), OP(I32_EQZ));
}

void ws_emit_make_room(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  EMIT(code, ws_emit_is_full(runtime, code), IF, CALL(runtime->make_room), OP(END));
}

void ws_emit_find(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code) {
  EMIT(code, emit_bucket(runtime, at.address, code), SET(at.link), BLOCK, LOOP);
  EMIT(code, FIELD(at.link, WS_BLOCK_NEXT), TEE(at.block), OP(I32_EQZ), WITH(BR_IF, 1));
  EMIT(code, BLOCK_FIELD(at.block, WS_BLOCK_ADDRESS), GET(at.address), OP(I64_EQ), WITH(BR_IF, 1));
  EMIT(code, GET(at.block), SET(at.link), WITH(BR, 0), OP(END), OP(END));
}

void ws_emit_insert(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code) {
  EMIT(code, WORD(WS_AT_FREE_BLOCK), TEE(at.block));
  EMIT(code, IF, SET_WORD(WS_AT_FREE_BLOCK, FIELD(at.block, WS_BLOCK_NEXT)), OP(ELSE));
  EMIT(code, WORD(WS_AT_BLOCKS_SIZE), PLUS(runtime->blocks), SET(at.block));
  EMIT(code, SET_WORD(WS_AT_BLOCKS_SIZE, WORD(WS_AT_BLOCKS_SIZE), PLUS(ws_block_size(runtime))),
       OP(END));
  EMIT(code, SET_FIELD(at.block, WS_BLOCK_NEXT, I32(0)));
  EMIT(code, SET_BLOCK_FIELD(at.block, WS_BLOCK_ADDRESS, GET(at.address)));
  EMIT(code, SET_FIELD(at.link, WS_BLOCK_NEXT, GET(at.block)));
}

void ws_emit_remove(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code) {
  EMIT(code, SET_FIELD(at.link, WS_BLOCK_NEXT, FIELD(at.block, WS_BLOCK_NEXT)));
  EMIT(code, SET_FIELD(at.block, WS_BLOCK_NEXT, WORD(WS_AT_FREE_BLOCK)));
  EMIT(code, SET_WORD(WS_AT_FREE_BLOCK, GET(at.block)));
  if (runtime->sharing == WS_APART) EMIT(code, SET_BLOCK_FIELD(at.block, WS_BLOCK_ADDRESS, I64(0)));
  if (!runtime->has_arenas) return;
  EMIT(code, FIELD(at.block, WS_BLOCK_BEFORE), FIELD(at.block, WS_BLOCK_AFTER),
       STORE(WS_BLOCK_AFTER));
  EMIT(code, FIELD(at.block, WS_BLOCK_AFTER), FIELD(at.block, WS_BLOCK_BEFORE),
       STORE(WS_BLOCK_BEFORE));
}

// The table is full, so every entry is in use.
void ws_add_block_table(ws_heap_runtime_t *runtime) {
  enum { CAPACITY, MISSING, ENTRY, END, BUCKET, ADDRESS };
  uint32_t limit = runtime->sharing == WS_TOGETHER ? WS_SHARED_CAPACITY : CAPACITY_LIMIT;
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, ADDRESS, 1);
  ws_emit_note_old_end(runtime, code);
  EMIT(code, WORD(WS_AT_CAPACITY), TEE(CAPACITY), I32(limit), OP(I32_GE_U), WITH(BR_IF, 0));
  EMIT(code, GET(CAPACITY), PLUS(runtime->blocks), SET(END));
  EMIT(code, GET(CAPACITY), I32(1), OP(I32_SHL), I32(FIRST_CAPACITY), GET(CAPACITY), OP(SELECT));
  EMIT(code, TEE(CAPACITY), I32(WS_HEAP_PAGE / 2), OP(I32_DIV_U),
       PLUS(runtime->blocks / WS_HEAP_PAGE));
  EMIT(code, WITH(MEMORY_SIZE, runtime->memory), OP(I32_SUB), TEE(MISSING), I32(0), OP(I32_GT_S),
       IF);
  EMIT(code, GET(MISSING), WITH(MEMORY_GROW, runtime->memory), I32(0), OP(I32_LT_S),
       WITH(BR_IF, 1));
  EMIT(code, OP(END), SET_WORD(WS_AT_CAPACITY, GET(CAPACITY)));
  EMIT(code, SET_WORD(WS_AT_BUCKET_MASK, GET(CAPACITY), PLUS(-BUCKET_SIZE)));
  EMIT(code, I32(runtime->blocks), SET(ENTRY), LOOP, GET(ENTRY), GET(END), OP(I32_GE_U),
       WITH(BR_IF, 1));
  EMIT(code, BLOCK_FIELD(ENTRY, WS_BLOCK_ADDRESS), SET(ADDRESS),
       emit_bucket(runtime, ADDRESS, code));
  EMIT(code, SET(BUCKET), SET_FIELD(ENTRY, WS_BLOCK_NEXT, FIELD(BUCKET, 0)));
  EMIT(code, SET_FIELD(BUCKET, 0, GET(ENTRY)), ADD_TO(ENTRY, I32(ws_block_size(runtime))));
  EMIT(code, WITH(BR, 0), OP(END));
  runtime->make_room = ws_editor_end_function(runtime->editor, "", "");
}

uint32_t ws_add_blocks_query(const ws_heap_runtime_t *runtime, uint32_t inner) {
  enum { INDEX, STORED, ADDED, WORD_SIZE = WS_QUERY_WORD_SIZE };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 2, 0);
#define INNER_PLUS(shift)                                                                          \
  GET(INDEX), CALL(inner), WORD(WS_AT_BLOCKS_SIZE), OP(I64_EXTEND_I32_U), I64(shift), OP(I64_SHL), \
      OP(I64_ADD)
  EMIT(code, GET(INDEX), OP(I32_EQZ), RETURN_IF(INNER_PLUS(WS_QUERY_FORM_BITS)));
  EMIT(code, GET(INDEX), I32(1 + WS_DATA_PAYLOAD_SIZE / WORD_SIZE), OP(I32_EQ),
       RETURN_IF(INNER_PLUS(0)));
  EMIT(code, WORD(WS_DATA_COUNTER_COUNT), I32(WS_RECORD_SIZE / WORD_SIZE), OP(I32_MUL));
  EMIT(code, PLUS(WS_AT_RECORDS / WORD_SIZE), TEE(STORED), GET(INDEX), OP(I32_GE_U));
  EMIT(code, RETURN_IF(GET(INDEX), CALL(inner)));
  EMIT(code, WORD(WS_AT_BLOCKS_SIZE), I32(WORD_SIZE), OP(I32_DIV_U), TEE(ADDED));
  EMIT(code, GET(INDEX), GET(STORED), OP(I32_SUB), OP(I32_LT_U));
  EMIT(code, RETURN_IF(GET(INDEX), GET(ADDED), OP(I32_SUB), CALL(inner)));
  EMIT(code, GET(INDEX), GET(STORED), OP(I32_SUB), I32(WORD_SIZE), OP(I32_MUL));
  EMIT(code, LOAD64(runtime->blocks - WORD_SIZE));
  return ws_editor_end_function(runtime->editor, WS_I32, WS_I64);
}
