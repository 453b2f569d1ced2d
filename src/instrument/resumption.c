#include "instrument/resumption.h"

#include "wasm/body.h"
#include "wasm/instruction.h"

enum { GO_PC_LOCAL = 0 };
enum { ASYNCIFY_UNWINDS = 1, ASYNCIFY_REWINDS = 2 };

static ws_reader_t instructions_of(const ws_module_t *module, uint32_t defined) {
  ws_reader_t reader = ws_body_reader(module, defined);
  ws_read_locals(&reader);
  return reader;
}

// A function starts with a block for each place at which it can resume.
static void skip_blocks(ws_reader_t *reader) {
  static const uint8_t block[] = {WS_OP_BLOCK, WS_TYPE_EMPTY};
  while (ws_bytes_start_with(ws_reader_rest(reader), (ws_bytes_t){block, sizeof block})) {
    reader->at += sizeof block;
  }
}

static ws_resumable_t study_go_function(const ws_go_table_t *go, uint32_t defined) {
  const ws_go_function_t *function =
      ws_go_function(go, go->module->imported_function_count + defined);
  if (!function || !function->is_resumable) return (ws_resumable_t){0};
  ws_reader_t reader = instructions_of(go->module, defined);
  for (ws_instruction_t next = {0}; function->frame_size && ws_read_instruction(&reader, &next);) {
    if (next.opcode == WS_OP_CALL && ws_go_role_of(go, next.index) == WS_GO_MORESTACK) {
      return (ws_resumable_t){true, next.offset};
    }
    if (next.opcode == WS_OP_BLOCK) skip_blocks(&reader);
  }
  return (ws_resumable_t){true, 0};
}

// Asyncify exports a function that sets its state and the address of its data, for either way.
// Minifiers rename those. Gives the global of the state, or WS_NONE.
static uint32_t state_set_by(const ws_module_t *module, const ws_export_t *export, int64_t state) {
  static const ws_opcode_t start[] = {WS_OP_I32_CONST, WS_OP_GLOBAL_SET, WS_OP_LOCAL_GET,
                                      WS_OP_GLOBAL_SET, WS_OP_GLOBAL_GET};
  if (export->kind != WS_EXTERNAL_FUNCTION || !ws_module_body(module, export->index))
    return WS_NONE;
  ws_reader_t reader = instructions_of(module, export->index - module->imported_function_count);
  ws_instruction_t read[WS_COUNT_OF(start)];
  for (size_t i = 0; i < WS_COUNT_OF(start); i++) {
    if (!ws_read_instruction(&reader, &read[i]) || read[i].opcode != start[i]) return WS_NONE;
  }
  bool fits = read[0].integer == state && read[2].index == 0 && read[4].index == read[3].index;
  return fits && read[1].index < module->global_count ? read[1].index : WS_NONE;
}

static uint32_t find_asyncify_state(const ws_module_t *module) {
  uint32_t unwinding = WS_NONE, rewinding = WS_NONE;
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (unwinding == WS_NONE) unwinding = state_set_by(module, export, ASYNCIFY_UNWINDS);
    if (rewinding == WS_NONE) rewinding = state_set_by(module, export, ASYNCIFY_REWINDS);
  }
  return unwinding == rewinding ? rewinding : WS_NONE;
}

// The host calls others while it rewinds, such as the one that ends that.
static bool is_asyncified(const ws_module_t *module, uint32_t defined, uint32_t state) {
  bool reads_state = false, calls = false;
  ws_reader_t reader = instructions_of(module, defined);
  for (ws_instruction_t next = {0};
       !(reads_state && calls) && ws_read_instruction(&reader, &next);) {
    reads_state |= next.opcode == WS_OP_GLOBAL_GET && next.index == state;
    calls |= ws_opcodes[next.opcode].flow == WS_FLOW_CALLS;
  }
  return reads_state && calls;
}

ws_status_t ws_resumption_find(const ws_module_t *module, ws_resumption_t *out_resumption) {
  *out_resumption = (ws_resumption_t){.asyncify_state = WS_NONE};
  WS_TRY(ws_go_table_read(module, &out_resumption->go));
  bool is_go = out_resumption->go.functions.count > 0;
  uint32_t state = out_resumption->asyncify_state = is_go ? WS_NONE : find_asyncify_state(module);
  if (!is_go && state == WS_NONE) return WS_OK;
  WS_TRY(WS_RESIZE(&out_resumption->functions, module->bodies.count));
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    out_resumption->functions.items[i] = is_go
                                             ? study_go_function(&out_resumption->go, i)
                                             : (ws_resumable_t){is_asyncified(module, i, state), 0};
  }
  return WS_OK;
}

void ws_resumption_release(ws_resumption_t *resumption) {
  ws_go_table_release(&resumption->go);
  WS_RELEASE(&resumption->functions);
}

void ws_emit_is_resumed(const ws_resumption_t *resumption, const ws_editor_t *editor,
                        ws_writer_t *code) {
  if (resumption->asyncify_state == WS_NONE) {
    EMIT(code, GET(GO_PC_LOCAL));
    return;
  }
  uint32_t state = ws_editor_moved(editor, WS_EXTERNAL_GLOBAL, resumption->asyncify_state);
  EMIT(code, WITH(GLOBAL_GET, state), I32(ASYNCIFY_REWINDS), OP(I32_EQ));
}

// A function can run without a call: Go makes a goroutine return to one.
void ws_emit_entry_count(const ws_resumption_t *resumption, const ws_storage_t *storage,
                         uint32_t defined, ws_writer_t *code) {
  if (!ws_resumable(resumption, defined).can_resume) {
    ws_emit_call_count(storage, defined, code);
    return;
  }
  ws_emit_rank(storage, defined, code);
  ws_emit_is_resumed(resumption, storage->editor, code);
  EMIT(code, OP(I32_EQZ), IF, ws_emit_call_change(storage, defined, 1, code), OP(END));
}
