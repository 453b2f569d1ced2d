#include "instrument/stacks/outward.h"

#include "wasm/tables.h"

bool ws_call_is_outward(const ws_outward_t *outward, const ws_instruction_t *call) {
  if (ws_call_always_returns(outward->returns, call)) return false;
  uint32_t imports = outward->returns->module->imported_function_count;
  switch (ws_opcodes[call->opcode].immediate) {
    case WS_IMMEDIATE_FUNCTION:
      return call->index < imports ||
             (outward->tail_calls_leave && outward->has_tail_call.items[call->index - imports]);
    case WS_IMMEDIATE_INDIRECT:
      return outward->tail_calls_leave || outward->table_has_import.items[call->second] ||
             ws_table_is_open(outward->returns, call->second);
    default:
      return true;
  }
}

static void note_table_entry(void *context, uint32_t table, uint32_t function) {
  ws_outward_t *outward = context;
  if (function < outward->returns->module->imported_function_count) {
    outward->table_has_import.items[table] = true;
  }
}

static void note_tail_calls(ws_outward_t *outward, const ws_outline_t *outline, uint32_t defined) {
  ws_reader_t reader = ws_body_reader(outline->module, defined);
  for (uint32_t i = outline->starts.items[defined]; i < outline->starts.items[defined + 1]; i++) {
    uint32_t offset = outline->offsets.items[i];
    if (ws_opcodes[outline->module->bytes.data[offset]].flow != WS_FLOW_TAIL_CALLS) continue;
    ws_instruction_t call = {0};
    ws_read_outlined(&reader, offset, &call);
    outward->has_tail_call.items[defined] = true;
    if (ws_call_is_outward(outward, &call)) outward->tail_calls_leave = true;
  }
}

ws_status_t ws_outward_find(const ws_outline_t *outline, const ws_returns_t *returns,
                            ws_outward_t *out_outward) {
  const ws_module_t *module = outline->module;
  *out_outward = (ws_outward_t){.returns = returns};
  WS_TRY(WS_RESIZE(&out_outward->table_has_import, module->table_count));
  WS_TRY(WS_RESIZE(&out_outward->has_tail_call, module->bodies.count));
  WS_TRY(ws_visit_table_entries(module, note_table_entry, out_outward));
  for (uint32_t i = 0; i < module->bodies.count; i++) note_tail_calls(out_outward, outline, i);
  return WS_OK;
}

void ws_outward_release(ws_outward_t *outward) {
  WS_RELEASE(&outward->table_has_import);
  WS_RELEASE(&outward->has_tail_call);
}
