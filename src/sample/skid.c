#include "sample/skid.h"

ws_status_t ws_skid_measure(ws_skid_t *skid, const ws_listing_t *listing, size_t code_size) {
  WS_TRY(WS_RESIZE(&skid->distances, code_size));
  for (size_t i = 1; i < listing->lines.count; i++) {
    const ws_listing_line_t *line = &listing->lines.items[i];
    if (line->is_run_into) skid->distances.items[line->offset] = (uint8_t)line[-1].size;
  }
  return WS_OK;
}

static ws_status_t measure(ws_skid_t *skid, ws_isa_t isa, ws_bytes_t code) {
  ws_listing_t listing;
  WS_TRY(ws_listing_make(&(ws_listing_request_t){.isa = isa, .code = code, .omit_text = true},
                         &listing));
  ws_status_t status = ws_skid_measure(skid, &listing, code.size);
  ws_listing_release(&listing);
  return status;
}

ws_status_t ws_skid_undo(ws_skid_t *skid, ws_isa_t isa, ws_bytes_t code, uint32_t *inout_offset) {
  if (skid->distances.count == 0) WS_TRY(measure(skid, isa, code));
  *inout_offset -= skid->distances.items[*inout_offset];
  return WS_OK;
}

void ws_skid_release(ws_skid_t *skid) {
  WS_RELEASE(&skid->distances);
}
