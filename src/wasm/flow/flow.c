#include "wasm/flow/flow.h"

#include "wasm/batches.h"
#include "wasm/check/indices.h"

static ws_status_t add_body(void *context, const uint32_t *offsets, size_t count) {
  ws_outline_t *outline = context;
  WS_TRY(WS_RESERVE(&outline->offsets, outline->offsets.count + count + 1));
  memcpy(outline->offsets.items + outline->offsets.count, offsets, count * sizeof *offsets);
  outline->offsets.count += count;
  return WS_PUSH(&outline->starts, (uint32_t)outline->offsets.count);
}

static ws_status_t find_boundary(void *context) {
  ws_module_flow_t *flow = context;
  return ws_boundary_find(&flow->outline, &flow->returns, &flow->boundary);
}

ws_status_t ws_module_flow_find(const ws_module_t *module, bool ignores_unreachable,
                                ws_module_flow_t *out_flow) {
  *out_flow = (ws_module_flow_t){.outline.module = module, .returns.module = module};
  WS_TRY(WS_PUSH(&out_flow->outline.starts, 0));
  WS_TRY(ws_skim_bodies(module, add_body, &out_flow->outline));
  WS_TRY(ws_signatures_find(&out_flow->returns));
  ws_aside_t boundary = {.work = find_boundary, .context = out_flow};
  ws_aside_start(&boundary, ws_batch_thread_count(module) > 1);
  ws_status_t status = ws_returns_find(&out_flow->outline, ignores_unreachable, &out_flow->returns);
  return ws_status_first(status, ws_aside_finish(&boundary));
}

void ws_module_flow_release(ws_module_flow_t *flow) {
  WS_RELEASE(&flow->outline.offsets);
  WS_RELEASE(&flow->outline.starts);
  WS_RELEASE(&flow->returns.signatures);
  WS_RELEASE(&flow->returns.may_not_return);
  WS_RELEASE(&flow->returns.never_returns);
  WS_RELEASE(&flow->boundary.groups);
  WS_RELEASE(&flow->boundary.is_referenced);
}
