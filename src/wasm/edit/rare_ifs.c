// Branch hints for code that a copy gains. An engine that takes them moves that code out of line,
// which spares every call a jump.
#include "wasm/edit/state.h"

static const char section_name[] = "metadata.code.branch_hint";

void ws_editor_expect_rare_ifs(ws_editor_t *editor) {
  if (ws_module_custom_section(editor->module, section_name)) return;
  ws_status_t status = WS_RESIZE(&editor->rare_ifs, editor->module->bodies.count);
  editor->failed |= status != WS_OK;
  wasmscope_status_destroy(status);
}

void ws_editor_forget_rare_ifs(ws_editor_t *editor) {
  WS_RELEASE(&editor->rare_ifs);
}

void ws_editor_mark_rare_if(const ws_editor_t *editor, uint32_t defined, const ws_writer_t *code) {
  if (editor->rare_ifs.count) editor->rare_ifs.items[defined] = (uint32_t)code->size;
}

// Four bytes hold any offset in a body that engines accept.
static void write_padded(ws_writer_t *output, uint32_t offset) {
  enum { SIZE = 4 };
  for (int i = 1; i <= SIZE; i++, offset >>= 7) {
    ws_write_byte(output, (uint8_t)(i < SIZE ? offset | 0x80 : offset & 0x7f));
  }
}

void ws_write_rare_ifs(const ws_editor_t *editor, ws_writer_t *output) {
  enum { UNLIKELY = 0 };
  if (editor->rare_ifs.count == 0) return;
  uint32_t first =
      editor->module->imported_function_count + editor->added_imports[WS_EXTERNAL_FUNCTION];
  size_t start = ws_begin_custom_section(output, ws_bytes_of(section_name));
  ws_write_uleb(output, editor->rare_ifs.count);
  for (size_t i = 0; i < editor->rare_ifs.count; i++) {
    ws_write_uleb(output, first + i);
    ws_write_uleb(output, 1);
    write_padded(output, editor->rare_ifs.items[i]);
    ws_write_sized(output, (ws_bytes_t){(const uint8_t[]){UNLIKELY}, 1});
  }
  ws_insert_size(output, start);
}
