#include "instrument/passes/heap/runtime/unknown_frees.h"

#include "instrument/passes/heap/runtime/blocks.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

// A search reads the whole table, and a snapshot may have millions of blocks to free.
enum { SEARCH_LIMIT = 100 };

// Among several memories, it is unknown which one the allocator uses.
void ws_emit_note_old_end(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  const ws_module_t *module = runtime->module;
  EMIT(code, WORD64(WS_AT_OLD_END), OP(I64_EQZ), IF);
  EMIT(code, SET_WORD64(WS_AT_OLD_END,
                        module->memories.count > 1 ? I64(-1) : ws_emit_memory_size(module, code)));
  EMIT(code, OP(END));
}

#define MAY_BE_OLD(address) GET(address), WORD64(WS_AT_OLD_END), OP(I64_LT_U)
#define HAS_BIT(address) \
  GET(address), I64(~(INT64_C(32) * WS_FREED_BITS_SIZE - 4)), OP(I64_AND), OP(I64_EQZ)
#define WORD_OF_BIT(address) \
  GET(address), OP(I32_WRAP_I64), I32(5), OP(I32_SHR_U), MASKED(-4), PLUS(WS_AT_FREED_BITS)
#define BIT(address) I32(1), GET(address), OP(I32_WRAP_I64), I32(2), OP(I32_SHR_U), OP(I32_SHL)

void ws_emit_set_freed(const ws_heap_runtime_t *runtime, uint32_t address, bool is_freed,
                       ws_writer_t *code) {
  EMIT(code, MAY_BE_OLD(address), IF, HAS_BIT(address), IF);
  EMIT(code, WORD_OF_BIT(address), WORD_OF_BIT(address), LOAD(0), BIT(address));
  EMIT(code, is_freed ? OP(I32_OR) : (I32(-1), OP(I32_XOR), OP(I32_AND)), STORE(0));
  EMIT(code, OP(END), OP(END));
}

static uint32_t find_stack_pointer(const ws_module_t *module) {
  ws_reader_t names = ws_module_names(module, WS_SUBSECTION_GLOBALS);
  for (uint32_t left = ws_read_count(&names, 2); left > 0 && !names.error; left--) {
    uint32_t global = ws_read_u32(&names);
    if (ws_bytes_are(ws_read_sized(&names), "__stack_pointer")) return global;
  }
  return WS_NONE;
}

// Gives the constant that a global starts with, or no instruction.
static ws_instruction_t start_of_global(const ws_module_t *module, uint32_t global) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_GLOBAL);
  uint32_t count = ws_read_count(&reader, 3);
  for (uint32_t i = module->global_count - count; i < module->global_count && !reader.error; i++) {
    ws_read_global_type(&reader);
    ws_reader_t value = ws_read_expression(&reader);
    ws_instruction_t first;
    if (i == global && ws_read_instruction(&value, &first) && ws_reader_remaining(&value) == 1) {
      return first;
    }
  }
  return (ws_instruction_t){0};
}

// The frames that are in use on the first thread's stack hold no older block.
static void return_if_on_stack(const ws_heap_runtime_t *runtime, uint32_t address,
                               ws_writer_t *code) {
  uint32_t global = find_stack_pointer(runtime->module);
  ws_instruction_t start = start_of_global(runtime->module, global);
  bool is_short = start.opcode == WS_OP_I32_CONST;
  if (!is_short && start.opcode != WS_OP_I64_CONST) return;
  EMIT(code, GET(address), I64(is_short ? (uint32_t)start.integer : start.integer), OP(I64_LT_U));
  EMIT(code, WITH(GLOBAL_GET, ws_editor_moved(runtime->editor, WS_EXTERNAL_GLOBAL, global)));
  EMIT(code, WIDEN(is_short), GET(address), OP(I64_LE_U), OP(I32_AND), RETURN_IF(I32(true)));
}

// (address) -> whether no older block can start there. An entry that is no longer in use still
// says where a block was, but an arena's own has no record.
static uint32_t add_is_bad(const ws_heap_runtime_t *runtime) {
  enum { ADDRESS, ENTRY };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 0);
  EMIT(code, ws_emit_note_old_end(runtime, code), MAY_BE_OLD(ADDRESS), OP(I32_EQZ));
  EMIT(code, RETURN_IF(I32(true)), HAS_BIT(ADDRESS), IF, WORD_OF_BIT(ADDRESS), LOAD(0));
  EMIT(code, BIT(ADDRESS), OP(I32_AND), RETURN_IF(I32(true)), OP(END));
  return_if_on_stack(runtime, ADDRESS, code);
  EMIT(code, WORD(WS_AT_SEARCHES), I32(SEARCH_LIMIT), OP(I32_GE_U), RETURN_IF(I32(false)));
  EMIT(code, SET_WORD(WS_AT_SEARCHES, WORD(WS_AT_SEARCHES), PLUS(1)));
  EMIT(code, WORD(WS_AT_BLOCKS_SIZE), PLUS(runtime->blocks), SET(ENTRY), LOOP);
  EMIT(code, GET(ENTRY), I32(runtime->blocks), OP(I32_GT_U), IF);
  EMIT(code, ADD_TO(ENTRY, I32(-ws_block_size(runtime))));
  EMIT(code, FIELD(ENTRY, WS_BLOCK_RECORD), OP(I32_EQZ), WITH(BR_IF, 1));
  EMIT(code, GET(ADDRESS), BLOCK_FIELD(ENTRY, WS_BLOCK_ADDRESS), OP(I64_SUB));
  EMIT(code, BLOCK_FIELD(ENTRY, WS_BLOCK_BYTES), OP(I64_GE_U), WITH(BR_IF, 1));
  EMIT(code, I32(true), OP(RETURN), OP(END), OP(END), I32(false));
  return ws_editor_end_function(runtime->editor, WS_I64, WS_I32);
}

uint32_t ws_add_unknown_free(const ws_heap_runtime_t *runtime) {
  enum { ADDRESS, TOP, RECORD, COUNT };
  uint32_t is_bad = add_is_bad(runtime);
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 2, 0);
  EMIT(code, WORD(WS_AT_MISSED), MASKED(WS_HEAP_MISSED_BLOCKS), WITH(BR_IF, 0), GET(TOP));
  if (runtime->asks_host) EMIT(code, CALL(runtime->name_caller));
  EMIT(code, CALL(runtime->record_of), SET(RECORD), GET(ADDRESS), CALL(is_bad), OP(I32_EQZ), IF);
  EMIT(code, NOTE_MISSED(WS_HEAP_HAS_UNMATCHED), ws_emit_set_freed(runtime, ADDRESS, true, code));
  EMIT(code, GET(RECORD), I32(WS_SITE_UNMATCHED), CALL(runtime->lookup), SET(RECORD), OP(END));
  EMIT(code, FIELD(RECORD, WS_RECORD_BAD_FREES), PLUS(1), TEE(COUNT));
  EMIT(code, IF, SET_FIELD(RECORD, WS_RECORD_BAD_FREES, GET(COUNT)), OP(END));
  return ws_editor_end_function(runtime->editor, WS_I64 WS_I32, "");
}
