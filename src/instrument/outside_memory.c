#include "instrument/outside_memory.h"

#include "instrument/options.h"
#include "wasm/body.h"
#include "wasm/edit/editor.h"
#include "wasm/edit/emit.h"
#include "wasm/instruction.h"

// Each takes the instruction's operands and then, if it has one, its offset.
static const struct {
  ws_opcode_t opcode;
  const char *parameters;
  const char *results;
} accessors[] = {
    {WS_OP_I32_LOAD, WS_I32 WS_I32, WS_I32},
    {WS_OP_I64_LOAD, WS_I32 WS_I32, WS_I64},
    {WS_OP_I64_LOAD32_U, WS_I32 WS_I32, WS_I64},
    {WS_OP_I32_STORE, WS_I32 WS_I32 WS_I32, ""},
    {WS_OP_I64_STORE, WS_I32 WS_I64 WS_I32, ""},
    {WS_OP_I64_STORE32, WS_I32 WS_I64 WS_I32, ""},
    {WS_OP_I32_ATOMIC_STORE, WS_I32 WS_I32 WS_I32, ""},
    {WS_OP_I32_ATOMIC_RMW_XCHG, WS_I32 WS_I32 WS_I32, WS_I32},
    {WS_OP_MEMORY_SIZE, "", WS_I32},
    {WS_OP_MEMORY_GROW, WS_I32, WS_I32},
};

static bool has_offset(ws_opcode_t opcode) {
  return ws_opcodes[opcode].immediate == WS_IMMEDIATE_MEMARG;
}

typedef struct mover_t {
  ws_module_t module;
  ws_editor_t *editor;
  uint32_t first_accessor;
} mover_t;

static ws_status_t write_call(const mover_t *mover, const ws_instruction_t *access,
                              ws_writer_t *code) {
  for (uint32_t i = 0; i < WS_COUNT_OF(accessors); i++) {
    if (accessors[i].opcode != access->opcode) continue;
    if (has_offset(access->opcode)) EMIT(code, I32(access->bits));
    EMIT(code, CALL(mover->first_accessor + i));
    return WS_OK;
  }
  return ws_error("its counters need %s, and so an engine with multiple memories",
                  ws_opcodes[access->opcode].text);
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const mover_t *mover = context;
  ws_reader_t reader = ws_reader_of(ws_editor_copy_locals(mover->editor, defined, code), 0, NULL);
  const uint8_t *copied = reader.at;
  for (ws_instruction_t next; ws_read_instruction(&reader, &next);) {
    bool names_memory =
        has_offset(next.opcode) || ws_opcodes[next.opcode].immediate == WS_IMMEDIATE_MEMORY;
    if (!names_memory || next.index != mover->module.memories.count) continue;
    ws_editor_copy_code(mover->editor,
                        (ws_bytes_t){copied, (size_t)(reader.at - next.size - copied)}, code);
    WS_TRY(write_call(mover, &next, code));
    copied = reader.at;
  }
  ws_editor_copy_code(mover->editor, ws_reader_since(&reader, copied), code);
  return ws_body_status(&mover->module, defined, &reader);
}

static ws_status_t move(mover_t *mover, ws_bytes_t copy, ws_writer_t *output) {
  WS_TRY(ws_module_read(copy, &mover->module));
  WS_TRY(ws_editor_create(&mover->module, (ws_notices_t){0}, &mover->editor));
  ws_editor_skip_code_check(mover->editor);
  mover->first_accessor = mover->module.imported_function_count;
  for (size_t i = 0; i < WS_COUNT_OF(accessors); i++) {
    uint32_t type =
        ws_editor_add_type(mover->editor, accessors[i].parameters, accessors[i].results);
    ws_writer_t *entry = NULL;
    ws_editor_add_import(mover->editor, WS_IMPORTS_MODULE, ws_opcodes[accessors[i].opcode].text,
                         WS_EXTERNAL_FUNCTION, &entry);
    ws_write_uleb(entry, type);
  }
  return ws_editor_write(mover->editor, write_body, mover, output);
}

ws_status_t ws_move_memory_outside(ws_bytes_t copy, ws_writer_t *output) {
  mover_t mover = {0};
  ws_status_t status = move(&mover, copy, output);
  ws_editor_destroy(mover.editor);
  ws_module_release(&mover.module);
  return status;
}

static void add_accessor(ws_editor_t *editor, size_t index) {
  ws_opcode_t opcode = accessors[index].opcode;
  uint32_t count = (uint32_t)strlen(accessors[index].parameters);
  ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
  if (count > 0) EMIT(code, GET(0));
  if (has_offset(opcode)) {
    EMIT(code, GET(count - 1), OP(I32_ADD));
    if (count > 2) EMIT(code, GET(1));
    ws_emit_access(code, opcode, 0, 0);
  } else {
    ws_emit_indexed(code, opcode, 0);
  }
  ws_editor_add_export(
      editor, ws_opcodes[opcode].text, WS_EXTERNAL_FUNCTION,
      ws_editor_end_function(editor, accessors[index].parameters, accessors[index].results));
}

static void add_accessors(const void *context, ws_editor_t *editor) {
  (void)context;
  for (size_t i = 0; i < WS_COUNT_OF(accessors); i++) add_accessor(editor, i);
}

ws_status_t ws_write_accessors(ws_writer_t *output) {
  return ws_write_memory_user(add_accessors, NULL, output);
}

ws_status_t ws_write_memory_user(void (*fill)(const void *context, ws_editor_t *editor),
                                 const void *context, ws_writer_t *output) {
  static const uint8_t empty[] = {0, 'a', 's', 'm', 1, 0, 0, 0};
  ws_module_t module;
  ws_editor_t *editor = NULL;
  WS_TRY(ws_module_read((ws_bytes_t){empty, sizeof empty}, &module));
  ws_status_t status = ws_editor_create(&module, (ws_notices_t){0}, &editor);
  if (!status) {
    ws_writer_t *type = NULL;
    ws_editor_add_import(editor, WS_IMPORTS_MODULE, "0", WS_EXTERNAL_MEMORY, &type);
    ws_write_limits(type, (ws_limits_t){.page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2});
    fill(context, editor);
    status = ws_editor_write_same_code(editor, output);
  }
  ws_editor_destroy(editor);
  ws_module_release(&module);
  return status;
}
