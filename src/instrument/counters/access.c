// The code that reads and updates a counter, wherever it is stored.
#include "instrument/counters/helper.h"

// A place that is passed to a call goes through memory, which takes longer than its instructions.
#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef struct place_t {
  ws_storage_kind_t kind;
  uint32_t index;   // Of the global or the memory.
  uint32_t within;  // The lane or the address.
} place_t;

static inline place_t place_of_slot(const ws_storage_t *storage, uint32_t slot) {
  if (storage->kind == WS_IN_MEMORY) {
    return (place_t){WS_IN_MEMORY, storage->memory,
                     storage->first_address + slot * WS_QUERY_WORD_SIZE};
  }
  uint32_t first = storage->clock_global + 1;
  if (slot < storage->single_count) return (place_t){WS_IN_GLOBALS, first + slot, 0};
  uint32_t paired = slot - storage->single_count;
  return (place_t){WS_IN_VECTORS, first + storage->single_count + paired / 2, paired % 2};
}

static place_t place_of_clock(const ws_storage_t *storage) {
  return storage->kind == WS_IN_MEMORY
             ? (place_t){WS_IN_MEMORY, storage->memory, storage->clock_address}
             : (place_t){WS_IN_GLOBALS, storage->clock_global, 0};
}

static ALWAYS_INLINE void encode_get(place_t place, ws_room_t *code) {
  if (place.kind == WS_IN_MEMORY) {
    EMIT(code, I32(0), ACCESS(I64_LOAD, place.index, place.within));
    return;
  }
  EMIT(code, WITH(GLOBAL_GET, place.index));
  if (place.kind == WS_IN_VECTORS) EMIT(code, WITH(I64X2_EXTRACT_LANE, place.within));
}

static ALWAYS_INLINE void encode_sum(place_t to, place_t from, int64_t amount, ws_room_t *code) {
  if (to.kind == WS_IN_MEMORY) EMIT(code, I32(0));
  if (to.kind == WS_IN_VECTORS) EMIT(code, WITH(GLOBAL_GET, to.index));
  encode_get(from, code);
  if (amount) EMIT(code, I64(amount), OP(I64_ADD));
  if (to.kind == WS_IN_VECTORS) EMIT(code, WITH(I64X2_REPLACE_LANE, to.within));
  if (to.kind == WS_IN_MEMORY) {
    EMIT(code, ACCESS(I64_STORE, to.index, to.within));
  } else {
    EMIT(code, WITH(GLOBAL_SET, to.index));
  }
}

static ALWAYS_INLINE void emit_get(place_t place, ws_writer_t *code) {
  EMIT_AT_MOST(2, code, encode_get(place, ROOM));
}

// Sets `to` to `from` plus `amount`.
static ALWAYS_INLINE void emit_sum(place_t to, place_t from, int64_t amount, ws_writer_t *code) {
  EMIT_AT_MOST(7, code, encode_sum(to, from, amount, ROOM));
}

void ws_emit_slot(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code) {
  emit_get(place_of_slot(storage, slot), code);
}

// This code is inline, since a call would cost a leaf function its free registers.
static void emit_rank_if_zero(const ws_storage_t *storage, place_t tested, uint32_t defined,
                              ws_writer_t *code) {
  place_t clock = place_of_clock(storage);
  EMIT(code, emit_get(tested, code), OP(I64_EQZ));
  ws_editor_mark_rare_if(storage->editor, defined, code);
  EMIT(code, IF, emit_sum(clock, clock, 1, code));
  EMIT(code, emit_sum(place_of_slot(storage, defined), clock, 0, code), OP(END));
}

static ALWAYS_INLINE bool calls_helper(const ws_storage_t *storage, uint32_t slot,
                                       ws_helper_action_t action, ws_writer_t *code) {
  if (storage->kind == WS_IN_HELPER) ws_emit_helper_call(storage, slot, action, code);
  return storage->kind == WS_IN_HELPER;
}

void ws_emit_rank(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code) {
  if (calls_helper(storage, defined, WS_HELPER_RANK, code)) return;
  emit_rank_if_zero(storage, place_of_slot(storage, defined), defined, code);
}

// The number of calls doubles as the test for a first call, so later calls touch one counter.
void ws_emit_call_count(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code) {
  if (calls_helper(storage, defined, WS_HELPER_CALL, code)) return;
  place_t calls = place_of_slot(storage, (uint32_t)storage->module->bodies.count + defined);
  emit_rank_if_zero(storage, calls, defined, code);
  emit_sum(calls, calls, 1, code);
}

void ws_emit_slot_change(const ws_storage_t *storage, uint32_t slot, int64_t amount,
                         ws_writer_t *code) {
  if (calls_helper(storage, slot, amount > 0 ? WS_HELPER_ADD : WS_HELPER_SUBTRACT, code)) return;
  place_t place = place_of_slot(storage, slot);
  emit_sum(place, place, amount, code);
}

void ws_emit_call_change(const ws_storage_t *storage, uint32_t defined, int64_t amount,
                         ws_writer_t *code) {
  ws_emit_slot_change(storage, (uint32_t)storage->module->bodies.count + defined, amount, code);
}

void ws_emit_block_count(const ws_storage_t *storage, uint32_t counter, int64_t amount,
                         ws_writer_t *code) {
  ws_emit_slot_change(storage, 2 * (uint32_t)storage->module->bodies.count + counter, amount, code);
}

void ws_emit_flag(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code) {
  if (calls_helper(storage, slot, WS_HELPER_FLAG, code)) return;
  place_t place = place_of_slot(storage, slot);
  if (place.kind == WS_IN_MEMORY) {
    // On AMD's processors, storing a single byte takes longer than an increment.
    EMIT(code, I32(0), I32(1), ACCESS(I32_STORE, place.index, place.within));
    return;
  }
  if (place.kind == WS_IN_VECTORS) EMIT(code, WITH(GLOBAL_GET, place.index));
  EMIT(code, I64(1));
  if (place.kind == WS_IN_VECTORS) EMIT(code, WITH(I64X2_REPLACE_LANE, place.within));
  EMIT(code, WITH(GLOBAL_SET, place.index));
}
