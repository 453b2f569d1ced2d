#include "instrument/mark_hook.h"

#include "wasm/edit/emit.h"
#include "wasm/markers.h"

typedef struct hooker_t {
  const ws_module_t *original;
  ws_module_t before;
  ws_module_t after;
  ws_editor_t *editor;
  uint32_t type;
} hooker_t;

// Counting only appends functions.
static bool is_marker(const hooker_t *hooker, uint32_t defined) {
  return defined < hooker->original->bodies.count && ws_is_marker(hooker->original, defined);
}

// The call comes before all counting, so that the marker's own counts follow the mark.
static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const hooker_t *hooker = context;
  ws_bytes_t instructions = ws_editor_copy_locals(hooker->editor, defined, code);
  uint32_t table = hooker->before.table_count;
  if (is_marker(hooker, defined)) {
    EMIT(code, I32(0), WITH(TABLE_GET, table), OP(REF_IS_NULL), IF);
    EMIT(code, I32(0), WITH(TABLE_GET, table), I32(1), WITH(TABLE_GROW, table), OP(DROP), OP(ELSE));
    EMIT(code, GET(0), GET(1), I32(0), WITH(CALL_INDIRECT, hooker->type));
    ws_write_uleb(code, table);
    EMIT(code, OP(END));
  }
  ws_editor_copy_code(hooker->editor, instructions, code);
  return WS_OK;
}

static ws_status_t add_hook(hooker_t *hooker, ws_bytes_t module, ws_writer_t *output,
                            ws_mark_hook_t *hook) {
  static const uint8_t table_of_one_function[] = {0x70, 1, 1, 2};  // It can grow to two.
  WS_TRY(ws_module_read(module, &hooker->before));
  WS_TRY(ws_editor_create(&hooker->before, (ws_notices_t){0}, &hooker->editor));
  ws_editor_t *editor = hooker->editor;
  hooker->type = ws_editor_add_type(editor, WS_I32 WS_I32, "");
  ws_write_bytes(ws_editor_add_entry(editor, WS_SECTION_TABLE),
                 (ws_bytes_t){table_of_one_function, sizeof table_of_one_function});
  WS_TRY(ws_editor_export_as_free_name(editor, "__wasmscope_marks", WS_EXTERNAL_TABLE,
                                       hooker->before.table_count, hook->table_export));
  WS_TRY(ws_editor_export_as_free_name(editor, "__wasmscope_names", WS_EXTERNAL_MEMORY, 0,
                                       hook->memory_export));
  WS_TRY(ws_editor_write(editor, write_body, hooker, output));
  WS_TRY(ws_module_read(ws_writer_bytes(output), &hooker->after));
  WS_TRY(WS_RESIZE(&hook->shifts, hooker->before.bodies.count));
  for (uint32_t i = 0; i < hook->shifts.count; i++) {
    ws_body_t before = hooker->before.bodies.items[i], after = hooker->after.bodies.items[i];
    hook->shifts.items[i] = before.size == after.size ? after.offset - before.offset : WS_NONE;
  }
  return WS_OK;
}

ws_status_t ws_add_mark_hook(const ws_module_t *original, ws_bytes_t module, ws_writer_t *output,
                             ws_mark_hook_t *out_hook) {
  *out_hook = (ws_mark_hook_t){0};
  hooker_t hooker = {.original = original};
  ws_status_t status = add_hook(&hooker, module, output, out_hook);
  ws_editor_destroy(hooker.editor);
  ws_module_release(&hooker.before);
  ws_module_release(&hooker.after);
  return status;
}

void ws_mark_hook_release(ws_mark_hook_t *hook) {
  WS_RELEASE(&hook->shifts);
  *hook = (ws_mark_hook_t){0};
}
