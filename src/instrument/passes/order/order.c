// Ranks each function's first call.
#include "instrument/passes/pass.h"

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  ws_editor_expect_rare_ifs(rewriter->storage.editor);
  ws_editor_check_code_aside(rewriter->storage.editor);
  return ws_storage_add(&rewriter->storage, 0, 0);
}

static ws_status_t write_body(void *rewriter, uint32_t defined, ws_writer_t *code) {
  const ws_storage_t *storage = &((const ws_rewriter_t *)rewriter)->storage;
  ws_bytes_t instructions = ws_editor_copy_locals(storage->editor, defined, code);
  ws_emit_rank(storage, defined, code);
  ws_editor_copy_code(storage->editor, instructions, code);
  return WS_OK;
}

const ws_pass_t ws_order_pass = {.prepare = prepare, .write_body = write_body};
