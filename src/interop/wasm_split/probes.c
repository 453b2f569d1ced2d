#include "interop/wasm_split/probes.h"

#include "interop/wasm_split/data.h"
#include "wasm/edit/emit.h"

// Globals cannot be read in a loop. Spreading their stores over functions keeps each body small.
enum { SLOTS_IN_A_FUNCTION = 4096 };

enum { LOCAL_ADDRESS, LOCAL_SIZE, LOCAL_SLOT };

static uint32_t slot_offset(uint32_t slot) {
  return WS_SPLIT_HASH_SIZE + WS_SPLIT_SLOT_SIZE * slot;
}

uint32_t ws_split_profile_size(const ws_split_layout_t *layout) {
  return slot_offset(layout->function_count);
}

static void emit_ranking(uint32_t counter, uint32_t rank, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, rank);
  ws_emit(code, WS_OP_I32_EQZ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, counter);
  ws_emit_i32(code, 1);
  ws_emit(code, WS_OP_I32_ADD);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, counter);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, counter);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, rank);
  ws_emit(code, WS_OP_END);
}

void ws_split_emit_entry(const ws_split_layout_t *layout, uint32_t defined, ws_writer_t *code) {
  if (layout->counter != WS_NONE) {
    emit_ranking(layout->counter, layout->counter + 1 + defined, code);
    return;
  }
  ws_emit(code, layout->flags.is_64_bit ? WS_OP_I64_CONST : WS_OP_I32_CONST);
  ws_write_sleb(code, 0);
  ws_emit_i32(code, 1);
  ws_emit_access(code, WS_OP_I32_ATOMIC_STORE8, layout->flags.index,
                 layout->flags_address + defined);
}

static void emit_rank_stores(const ws_split_layout_t *layout, uint32_t first, uint32_t end,
                             ws_writer_t *code) {
  for (uint32_t slot = first; slot < end; slot++) {
    ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_ADDRESS);
    ws_emit_indexed(code, WS_OP_GLOBAL_GET, layout->counter + 1 + slot);
    ws_emit_access(code, WS_OP_I32_STORE, layout->main.index, slot_offset(slot));
  }
}

static uint8_t address_type(ws_split_memory_t memory) {
  return memory.is_64_bit ? WS_TYPE_I64 : WS_TYPE_I32;
}

static void emit_ranks(const ws_split_layout_t *layout, ws_editor_t *editor, ws_writer_t *code) {
  uint32_t first = 0;
  if (layout->function_count > SLOTS_IN_A_FUNCTION) {
    uint8_t parameter = address_type(layout->main);
    uint32_t type = ws_editor_add_type(editor, (ws_bytes_t){&parameter, 1}, (ws_bytes_t){0});
    for (; layout->function_count - first > SLOTS_IN_A_FUNCTION; first += SLOTS_IN_A_FUNCTION) {
      ws_writer_t part = {0};
      ws_write_uleb(&part, 0);  // No locals.
      emit_rank_stores(layout, first, first + SLOTS_IN_A_FUNCTION, &part);
      ws_emit(&part, WS_OP_END);
      ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_ADDRESS);
      ws_emit_indexed(code, WS_OP_CALL, ws_editor_add_function(editor, type, &part));
      ws_writer_release(&part);
    }
  }
  emit_rank_stores(layout, first, layout->function_count, code);
}

// Goes from the last slot down, so a buffer that overlaps the flags overwrites none before it is
// read.
static void emit_flags(const ws_split_layout_t *layout, ws_writer_t *code) {
  if (layout->function_count == 0) return;
  ws_emit_i32(code, layout->function_count);
  ws_emit_indexed(code, WS_OP_LOCAL_SET, LOCAL_SLOT);
  ws_emit_block(code, WS_OP_LOOP, WS_TYPE_EMPTY);

  ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_ADDRESS);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_SLOT);
  ws_emit_i32(code, 1);
  ws_emit(code, WS_OP_I32_SUB);
  ws_emit_indexed(code, WS_OP_LOCAL_TEE, LOCAL_SLOT);
  ws_emit_i32(code, WS_SPLIT_SLOT_SIZE);
  ws_emit(code, WS_OP_I32_MUL);
  if (layout->main.is_64_bit) ws_emit(code, WS_OP_I64_EXTEND_I32_U);
  ws_emit(code, layout->main.is_64_bit ? WS_OP_I64_ADD : WS_OP_I32_ADD);

  ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_SLOT);
  if (layout->flags.is_64_bit) ws_emit(code, WS_OP_I64_EXTEND_I32_U);
  ws_emit_access(code, WS_OP_I32_ATOMIC_LOAD8_U, layout->flags.index, layout->flags_address);
  ws_emit_access(code, WS_OP_I32_STORE, layout->main.index, slot_offset(0));

  ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_SLOT);
  ws_emit_indexed(code, WS_OP_BR_IF, 0);
  ws_emit(code, WS_OP_END);
}

// A buffer that leaves the memory traps before anything is written, and no address wraps around.
static void emit_bounds_check(const ws_split_layout_t *layout, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, LOCAL_ADDRESS);
  ws_emit_i32(code, 0);
  ws_emit_access(code, WS_OP_I32_STORE8, layout->main.index, ws_split_profile_size(layout) - 1);
}

uint32_t ws_split_add_writer(const ws_split_layout_t *layout, ws_editor_t *editor) {
  static const uint8_t locals[] = {1, 1, WS_TYPE_I32};
  ws_writer_t code = {0};
  ws_write_bytes(&code, (ws_bytes_t){locals, sizeof locals});
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, LOCAL_SIZE);
  ws_emit_i32(&code, ws_split_profile_size(layout));
  ws_emit(&code, WS_OP_I32_GE_U);
  ws_emit_block(&code, WS_OP_IF, WS_TYPE_EMPTY);
  emit_bounds_check(layout, &code);
  if (layout->counter != WS_NONE) {
    emit_ranks(layout, editor, &code);
  } else {
    emit_flags(layout, &code);
  }
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, LOCAL_ADDRESS);
  ws_emit_i64(&code, layout->hash);
  ws_emit_access(&code, WS_OP_I64_STORE, layout->main.index, 0);
  ws_emit(&code, WS_OP_END);
  ws_emit_i32(&code, ws_split_profile_size(layout));
  ws_emit(&code, WS_OP_END);

  const uint8_t parameters[] = {address_type(layout->main), WS_TYPE_I32};
  const uint8_t result = WS_TYPE_I32;
  uint32_t type = ws_editor_add_type(editor, (ws_bytes_t){parameters, sizeof parameters},
                                     (ws_bytes_t){&result, 1});
  uint32_t writer = ws_editor_add_function(editor, type, &code);
  ws_writer_release(&code);
  return writer;
}
