// The code that reads and updates a counter, in each medium.
#include "instrument/counters/layout.h"
#include "wasm/edit/emit.h"

typedef enum holder_t { IN_GLOBAL, IN_LANE, IN_MEMORY } holder_t;

typedef struct place_t {
  holder_t holder;
  uint32_t index;   // Of the global or the memory.
  uint32_t within;  // The lane or the address.
} place_t;

static place_t place_of_slot(const ws_storage_t *storage, uint32_t slot) {
  if (storage->medium == WS_MEDIUM_MEMORY) {
    return (place_t){IN_MEMORY, storage->memory,
                     storage->first_address + slot * WS_QUERY_WORD_SIZE};
  }
  uint32_t first = storage->clock_global + 1;
  if (slot < storage->single_count) return (place_t){IN_GLOBAL, first + slot, 0};
  uint32_t paired = slot - storage->single_count;
  return (place_t){IN_LANE, first + storage->single_count + paired / 2, paired % 2};
}

static place_t place_of_clock(const ws_storage_t *storage) {
  return storage->medium == WS_MEDIUM_MEMORY
             ? (place_t){IN_MEMORY, storage->memory, storage->clock_address}
             : (place_t){IN_GLOBAL, storage->clock_global, 0};
}

static void emit_get(place_t place, ws_writer_t *code) {
  if (place.holder == IN_MEMORY) {
    ws_emit_i32(code, 0);
    ws_emit_access(code, WS_OP_I64_LOAD, place.index, place.within);
    return;
  }
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, place.index);
  if (place.holder == IN_LANE) ws_emit_indexed(code, WS_OP_I64X2_EXTRACT_LANE, place.within);
}

// The code for the new value goes between these two.
static void emit_set_start(place_t place, ws_writer_t *code) {
  if (place.holder == IN_MEMORY) ws_emit_i32(code, 0);
  if (place.holder == IN_LANE) ws_emit_indexed(code, WS_OP_GLOBAL_GET, place.index);
}

static void emit_set_finish(place_t place, ws_writer_t *code) {
  if (place.holder == IN_MEMORY) {
    ws_emit_access(code, WS_OP_I64_STORE, place.index, place.within);
    return;
  }
  if (place.holder == IN_LANE) ws_emit_indexed(code, WS_OP_I64X2_REPLACE_LANE, place.within);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, place.index);
}

static void emit_add(place_t place, ws_bytes_t amount, ws_writer_t *code) {
  emit_set_start(place, code);
  emit_get(place, code);
  ws_write_bytes(code, amount);
  ws_emit(code, WS_OP_I64_ADD);
  emit_set_finish(place, code);
}

static const ws_bytes_t one = {(const uint8_t[]){WS_OP_I64_CONST, 1}, 2};

void ws_emit_slot(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code) {
  emit_get(place_of_slot(storage, slot), code);
}

// The count of calls doubles as the test for a first call, so later calls touch one counter. The
// first call's code is inline, since a call there would cost a leaf function its free registers.
void ws_emit_entry(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code) {
  bool counts_calls = storage->kind != WS_COUNT_ORDER;
  place_t clock = place_of_clock(storage);
  place_t rank = place_of_slot(storage, defined);
  place_t tested = counts_calls ? place_of_slot(storage, storage->function_count + defined) : rank;
  emit_get(tested, code);
  ws_emit(code, WS_OP_I64_EQZ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  emit_add(clock, one, code);
  emit_set_start(rank, code);
  emit_get(clock, code);
  emit_set_finish(rank, code);
  ws_emit(code, WS_OP_END);
  if (counts_calls) emit_add(tested, one, code);
}

void ws_emit_increment(const ws_storage_t *storage, uint32_t counter, ws_writer_t *code) {
  ws_emit_add(storage, counter, one, code);
}

void ws_emit_add(const ws_storage_t *storage, uint32_t counter, ws_bytes_t amount,
                 ws_writer_t *code) {
  emit_add(place_of_slot(storage, 2 * storage->function_count + counter), amount, code);
}
