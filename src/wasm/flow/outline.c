#include "wasm/flow/outline.h"

#include "wasm/check/skim.h"

static ws_status_t add_body(void *context, const uint32_t *offsets, size_t count) {
  ws_outline_t *outline = context;
  WS_TRY(WS_RESERVE(&outline->offsets, outline->offsets.count + count + 1));
  memcpy(outline->offsets.items + outline->offsets.count, offsets, count * sizeof *offsets);
  outline->offsets.count += count;
  return WS_PUSH(&outline->starts, (uint32_t)outline->offsets.count);
}

ws_status_t ws_outline_make(const ws_module_t *module, ws_outline_t *out_outline) {
  *out_outline = (ws_outline_t){.module = module};
  WS_TRY(WS_PUSH(&out_outline->starts, 0));
  return ws_skim_bodies(module, add_body, out_outline);
}

void ws_outline_release(ws_outline_t *outline) {
  WS_RELEASE(&outline->offsets);
  WS_RELEASE(&outline->starts);
}
