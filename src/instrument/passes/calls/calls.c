// Counts each function's calls, and ranks its first.
#include "instrument/passes/pass.h"
#include "instrument/resumption.h"

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  ws_editor_expect_rare_ifs(rewriter->storage.editor);
  ws_editor_check_code_aside(rewriter->storage.editor);
  WS_TRY(ws_resumption_find(rewriter->storage.module, rewriter->state));
  return ws_storage_add(&rewriter->storage, 0, 0);
}

static ws_status_t write_body(void *rewriter, uint32_t defined, ws_writer_t *code) {
  const ws_storage_t *storage = &((const ws_rewriter_t *)rewriter)->storage;
  const ws_resumption_t *resumption = ((const ws_rewriter_t *)rewriter)->state;
  ws_bytes_t rest = ws_editor_copy_locals(storage->editor, defined, code);
  ws_emit_entry_count(resumption, storage, defined, code);
  uint32_t restart = ws_resumable(resumption, defined).restart;
  if (restart) {
    size_t size = (size_t)(storage->module->bytes.data + restart - rest.data);
    ws_editor_copy_code(storage->editor, (ws_bytes_t){rest.data, size}, code);
    ws_emit_call_change(storage, defined, -1, code);
    rest = (ws_bytes_t){rest.data + size, rest.size - size};
  }
  ws_editor_copy_code(storage->editor, rest, code);
  return WS_OK;
}

static void release(void *resumption) {
  ws_resumption_release(resumption);
}

const ws_pass_t ws_calls_pass = {sizeof(ws_resumption_t), prepare, write_body, .release = release};
