#include "instrument/counters/helper.h"

#include "instrument/outside_memory.h"

// The argument is a slot's offset from the first, with the action in the bits that are left over.
enum { WORD = WS_QUERY_WORD_SIZE, ACTION_MASK = WORD - 1 };
enum { ARGUMENT, OFFSET };  // The function's parameter and its local.

static const char function_name[] = "count";

static void emit_if_action(ws_helper_action_t action, ws_writer_t *code) {
  EMIT(code, GET(ARGUMENT), I32(ACTION_MASK), OP(I32_AND), I32(action), OP(I32_EQ), IF);
}

static void emit_change(uint32_t address, int amount, ws_writer_t *code) {
  EMIT(code, GET(OFFSET), GET(OFFSET), ACCESS(I64_LOAD, 0, address), I64(amount), OP(I64_ADD));
  EMIT(code, ACCESS(I64_STORE, 0, address));
}

static void add_function(const void *context, ws_editor_t *editor) {
  const ws_storage_t *storage = context;
  uint32_t slots = storage->first_address, clock = storage->clock_address;
  uint32_t calls = slots + (uint32_t)storage->module->bodies.count * WORD;
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  EMIT(code, GET(ARGUMENT), I32(~ACTION_MASK), OP(I32_AND), SET(OFFSET));
  EMIT(code, emit_if_action(WS_HELPER_ADD, code), emit_change(slots, 1, code), OP(RETURN), OP(END));
  EMIT(code, emit_if_action(WS_HELPER_SUBTRACT, code), emit_change(slots, -1, code), OP(RETURN),
       OP(END));
  EMIT(code, emit_if_action(WS_HELPER_FLAG, code), GET(OFFSET), I64(1));
  EMIT(code, ACCESS(I64_STORE, 0, slots), OP(RETURN), OP(END));

  EMIT(code, GET(OFFSET), ACCESS(I64_LOAD, 0, slots), OP(I64_EQZ), IF);
  EMIT(code, I32(0), I32(0), ACCESS(I64_LOAD, 0, clock), I64(1), OP(I64_ADD));
  EMIT(code, ACCESS(I64_STORE, 0, clock));
  EMIT(code, GET(OFFSET), I32(0), ACCESS(I64_LOAD, 0, clock), ACCESS(I64_STORE, 0, slots), OP(END));
  EMIT(code, emit_if_action(WS_HELPER_CALL, code), emit_change(calls, 1, code), OP(END));
  ws_editor_add_export(editor, function_name, WS_EXTERNAL_FUNCTION,
                       ws_editor_end_function(editor, WS_I32, ""));
}

ws_status_t ws_helper_add(ws_storage_t *storage) {
  enum { FUNCREF = 0x70, IMMUTABLE = 0, HAS_MAXIMUM = 1, ACTIVE_EXPRESSIONS = 6 };
  ws_editor_t *editor = storage->editor;
  ws_editor_forget_rare_ifs(editor);  // The test for a first call is in the helper.
  ws_writer_t *entry = NULL;
  uint32_t global =
      ws_editor_add_import(editor, WS_IMPORTS_MODULE, function_name, WS_EXTERNAL_GLOBAL, &entry);
  ws_write_bytes(entry, (ws_bytes_t){(const uint8_t[]){FUNCREF, IMMUTABLE}, 2});
  storage->helper_type = ws_editor_add_type(editor, WS_I32, "");
  ws_write_bytes(ws_editor_add_entry(editor, WS_SECTION_TABLE),
                 (ws_bytes_t){(const uint8_t[]){FUNCREF, HAS_MAXIMUM, 1, 1}, 4});

  entry = ws_editor_add_entry(editor, WS_SECTION_ELEMENT);
  ws_write_byte(entry, ACTIVE_EXPRESSIONS);
  ws_write_uleb(entry, storage->module->table_count);
  EMIT(entry, I32(0), OP(END));
  ws_write_bytes(entry, (ws_bytes_t){(const uint8_t[]){FUNCREF, 1}, 2});
  EMIT(entry, WITH(GLOBAL_GET, global), OP(END));
  return ws_write_memory_user(add_function, storage, &storage->imported->helper);
}

void ws_emit_helper_call(const ws_storage_t *storage, uint32_t slot, ws_helper_action_t action,
                         ws_writer_t *code) {
  EMIT_AT_MOST(4, code, I32(slot * WORD + action), I32(0),
               WITH(CALL_INDIRECT, storage->helper_type),
               ws_encode_u32(ROOM, storage->module->table_count));
}
