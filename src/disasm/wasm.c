// Lists a wasm body: a line for each group of locals, then one for each instruction.
#include "disasm/lister.h"
#include "disasm/wasm_text.h"

static ws_status_t list_locals(ws_lister_t *lister, ws_reader_t *reader) {
  ws_list_t groups = ws_read_locals(reader);
  WS_TRY(ws_reader_status(reader));
  size_t first = (size_t)(groups.bytes.data - lister->request->code.data);
  ws_reader_t items = ws_reader_of(groups.bytes, first, NULL);
  // The count of groups belongs to the first line, so there is one even without locals.
  do {
    ws_local_group_t group = groups.count ? ws_read_local_group(&items) : (ws_local_group_t){0};
    ws_write_local_group(&lister->text, group);
    WS_TRY(ws_lister_end_line(lister, ws_reader_offset(&items) - lister->position, 0));
  } while (ws_reader_remaining(&items) > 0);
  return WS_OK;
}

ws_status_t ws_list_wasm(ws_lister_t *lister) {
  const ws_listing_request_t *request = lister->request;
  ws_reader_t reader = ws_reader_of(request->code, request->offset, NULL);
  WS_TRY(list_locals(lister, &reader));
  uint32_t depth = 0;
  bool has_ended = false;
  ws_instruction_t instruction;
  while (!has_ended && ws_read_instruction(&reader, &instruction)) {
    ws_flow_t flow = ws_opcodes[instruction.opcode].flow;
    if (flow == WS_FLOW_DIVIDES || flow == WS_FLOW_CLOSES) {
      if (depth > 0) {
        depth--;
      } else if (instruction.opcode == WS_OP_END) {
        has_ended = true;
      } else {
        ws_reader_fail_at(&reader, instruction.offset, "this instruction needs an open block");
      }
    }
    ws_write_instruction(&lister->text, &instruction, request);
    WS_TRY(ws_lister_end_line(lister, instruction.size, depth));
    if (flow == WS_FLOW_OPENS || flow == WS_FLOW_DIVIDES) depth++;
  }
  if (!has_ended) ws_reader_fail(&reader, "the function has no end");
  if (ws_reader_remaining(&reader) > 0) ws_reader_fail(&reader, "code follows the function's end");
  return ws_reader_status(&reader);
}
