#include "wasm/flow/flow.h"

#include "base/os/memory.h"
#include "wasm/batches.h"
#include "wasm/check/indices.h"
#include "wasm/flow/steps.h"

typedef struct finder_t {
  ws_module_flow_t *flow;
  ws_return_search_t search;
  uint16_t opcode_sorts[256];
} finder_t;

static unsigned sort_of(unsigned opcode) {
  if (opcode == WS_OP_CALL) return WS_SORT_DIRECT_CALL;
  return opcode == WS_OP_TRY_TABLE ? WS_SORT_TRY_TABLE : 1U << ws_opcodes[opcode].flow;
}

static ws_status_t add_body(void *context, uint32_t defined, const uint32_t *offsets,
                            size_t count) {
  finder_t *finder = context;
  ws_outline_t *outline = &finder->flow->outline;
  WS_TRY(WS_RESERVE(&outline->offsets, outline->offsets.count + count + 1));
  memcpy(outline->offsets.items + outline->offsets.count, offsets, count * sizeof *offsets);
  outline->offsets.count += count;
  WS_TRY(WS_PUSH(&outline->starts, (uint32_t)outline->offsets.count));
  unsigned sorts = 0;
  const uint8_t *file = outline->module->bytes.data;
  for (size_t i = 0; i < count; i++) sorts |= finder->opcode_sorts[file[offsets[i]]];
  ws_outlined_body_t body = {outline->module, defined, offsets, count, finder->opcode_sorts, sorts};
  ws_boundary_add(&finder->flow->boundary, &body);
  return ws_return_search_add(&finder->search, &body);
}

static ws_status_t find(finder_t *finder) {
  ws_module_flow_t *flow = finder->flow;
  const ws_module_t *module = flow->outline.module;
  // Compilers' code has fewer offsets than that, and room that is never written costs nothing.
  WS_TRY(WS_RESERVE_MUCH(&flow->outline.offsets, ws_code_size(module) / 4));
  WS_TRY(WS_PUSH(&flow->outline.starts, 0));
  WS_TRY(ws_return_search_start(&finder->search));
  WS_TRY(ws_boundary_start(&flow->returns, &flow->boundary));
  WS_TRY(ws_skim_bodies(module, add_body, finder));
  WS_TRY(ws_return_search_finish(&finder->search));
  return ws_boundary_finish(&flow->boundary);
}

ws_status_t ws_module_flow_find(const ws_module_t *module, bool ignores_unreachable,
                                ws_module_flow_t *out_flow) {
  *out_flow = (ws_module_flow_t){.outline.module = module, .returns.module = module};
  finder_t finder = {out_flow,
                     .search = {&out_flow->returns, .ignores_unreachable = ignores_unreachable}};
  for (unsigned i = 0; i < WS_COUNT_OF(finder.opcode_sorts); i++) {
    finder.opcode_sorts[i] = (uint16_t)sort_of(i);
  }
  ws_status_t status = find(&finder);
  ws_return_search_release(&finder.search);
  return status;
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
