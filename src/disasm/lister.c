#include "disasm/lister.h"

ws_status_t ws_lister_end_line(ws_lister_t *lister, size_t size, uint32_t depth) {
  WS_TRY(ws_writer_status(&lister->text));
  ws_listing_line_t line = {
      .offset = lister->request->offset + (uint32_t)lister->position,
      .size = (uint32_t)size,
      .depth = depth,
      .text = lister->text.size
                  ? ws_arena_copy(&lister->listing->arena, lister->text.data, lister->text.size)
                  : ""};
  if (!line.text) return ws_out_of_memory();
  lister->text.size = 0;
  lister->position += size;
  return WS_PUSH(&lister->listing->lines, line);
}

void ws_lister_set_flow(ws_lister_t *lister, bool ends_flow, int64_t target) {
  ws_listing_line_t *line = &lister->listing->lines.items[lister->listing->lines.count - 1];
  line->ends_flow = ends_flow;
  line->has_target = (uint64_t)target < lister->request->code.size;
  line->target = line->has_target ? lister->request->offset + (uint32_t)target : 0;
}

ws_status_t ws_lister_add_bytes(ws_lister_t *lister, size_t size) {
  const uint8_t *bytes = lister->request->code.data + lister->position;
  for (size_t i = 0; i < size && !lister->request->omit_text; i++) {
    ws_write_format(&lister->text, "%s 0x%02x", i == 0 ? ".byte" : ",", bytes[i]);
  }
  return ws_lister_end_line(lister, size, 0);
}

static ws_status_t list(ws_lister_t *lister) {
  const ws_listing_request_t *request = lister->request;
  if (request->code.size > UINT32_MAX - request->offset) {
    return ws_error("offset 0x%x: the code ends beyond 4 GiB", request->offset);
  }
  switch (request->isa) {
    case WS_ISA_WASM:
      return ws_list_wasm(lister);
    case WS_ISA_X86_64:
      return ws_list_x86_64(lister);
    case WS_ISA_AARCH64:
      return ws_list_aarch64(lister);
    case WS_ISA_PULLEY:
    case WS_ISA_PULLEY_52:
      return ws_list_pulley(lister);
    default:
      return ws_error("unknown instruction set %u", (unsigned)request->isa);
  }
}

ws_status_t ws_listing_make(const ws_listing_request_t *request, ws_listing_t *out_listing) {
  *out_listing = (ws_listing_t){0};
  ws_lister_t lister = {.request = request, .listing = out_listing};
  ws_status_t status = list(&lister);
  ws_writer_release(&lister.text);
  if (status) ws_listing_release(out_listing);
  return status;
}

void ws_listing_release(ws_listing_t *listing) {
  WS_RELEASE(&listing->lines);
  ws_arena_release(&listing->arena);
}
