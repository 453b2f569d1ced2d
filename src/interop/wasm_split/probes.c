#include "interop/wasm_split/probes.h"

#include "interop/wasm_split/data.h"
#include "wasm/edit/emit.h"

// Globals cannot be read in a loop. Spreading their stores over functions keeps each body small.
enum { SLOTS_IN_A_FUNCTION = 4096 };

// The parameters and the local of __write_profile.
enum { ADDRESS, SIZE, SLOT };

static uint32_t slot_offset(uint32_t slot) {
  return WS_SPLIT_HASH_SIZE + WS_SPLIT_SLOT_SIZE * slot;
}

uint32_t ws_split_profile_size(const ws_split_layout_t *layout) {
  return slot_offset(layout->function_count);
}

void ws_split_emit_entry(const ws_split_layout_t *layout, uint32_t defined, ws_writer_t *code) {
  if (layout->counter == WS_NONE) {
    EMIT(code, layout->flags.is_64_bit ? I64(0) : I32(0), I32(1),
         ACCESS(I32_ATOMIC_STORE8, layout->flags.index, layout->flags_address + defined));
    return;
  }
  uint32_t counter = layout->counter, rank = counter + 1 + defined;
  EMIT(code, WITH(GLOBAL_GET, rank), OP(I32_EQZ), IF);
  EMIT(code, WITH(GLOBAL_GET, counter), I32(1), OP(I32_ADD), WITH(GLOBAL_SET, counter));
  EMIT(code, WITH(GLOBAL_GET, counter), WITH(GLOBAL_SET, rank), OP(END));
}

static void emit_ranks(const ws_split_layout_t *layout, uint32_t first, uint32_t end,
                       ws_writer_t *code) {
  for (uint32_t slot = first; slot < end; slot++) {
    EMIT(code, GET(ADDRESS), WITH(GLOBAL_GET, layout->counter + 1 + slot),
         ACCESS(I32_STORE, layout->main.index, slot_offset(slot)));
  }
}

// Adds `count` functions that store the first ranks, and gives the index of the first.
static uint32_t add_rank_writers(const ws_split_layout_t *layout, uint32_t count,
                                 ws_editor_t *editor) {
  if (count == 0) return 0;
  uint32_t type = ws_editor_add_type(editor, layout->main.is_64_bit ? WS_I64 : WS_I32, "");
  uint32_t last = 0;
  for (uint32_t i = 0; i < count; i++) {
    ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
    emit_ranks(layout, i * SLOTS_IN_A_FUNCTION, (i + 1) * SLOTS_IN_A_FUNCTION, code);
    last = ws_editor_end_function_as(editor, type);
  }
  return last + 1 - count;
}

// Goes from the last slot down, so a buffer that overlaps the flags overwrites none before it is
// read.
static void emit_flags(const ws_split_layout_t *layout, ws_writer_t *code) {
  if (layout->function_count == 0) return;
  ws_split_memory_t to = layout->main, from = layout->flags;
  EMIT(code, I32(layout->function_count), SET(SLOT), LOOP);
  EMIT(code, GET(ADDRESS), GET(SLOT), I32(1), OP(I32_SUB), TEE(SLOT));
  EMIT(code, I32(WS_SPLIT_SLOT_SIZE), OP(I32_MUL), WIDEN(to.is_64_bit),
       ADDRESS_OP(to.is_64_bit, ADD));
  EMIT(code, GET(SLOT), WIDEN(from.is_64_bit),
       ACCESS(I32_ATOMIC_LOAD8_U, from.index, layout->flags_address));
  EMIT(code, ACCESS(I32_STORE, to.index, slot_offset(0)), GET(SLOT), WITH(BR_IF, 0), OP(END));
}

uint32_t ws_split_add_writer(const ws_split_layout_t *layout, ws_editor_t *editor) {
  uint32_t size = ws_split_profile_size(layout), memory = layout->main.index;
  bool has_ranks = layout->counter != WS_NONE && layout->function_count > 0;
  uint32_t part_count = has_ranks ? (layout->function_count - 1) / SLOTS_IN_A_FUNCTION : 0;
  uint32_t first_part = add_rank_writers(layout, part_count, editor);

  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  EMIT(code, GET(SIZE), I32(size), OP(I32_GE_U), IF);
  // A buffer that leaves the memory traps before anything is written, and no address wraps around.
  EMIT(code, GET(ADDRESS), I32(0), ACCESS(I32_STORE8, memory, size - 1));
  for (uint32_t i = 0; i < part_count; i++) EMIT(code, GET(ADDRESS), CALL(first_part + i));
  if (has_ranks) {
    emit_ranks(layout, part_count * SLOTS_IN_A_FUNCTION, layout->function_count, code);
  } else {
    emit_flags(layout, code);
  }
  EMIT(code, GET(ADDRESS), I64(layout->hash), ACCESS(I64_STORE, memory, 0), OP(END), I32(size));
  return ws_editor_end_function(editor, layout->main.is_64_bit ? WS_I64 WS_I32 : WS_I32 WS_I32,
                                WS_I32);
}
