// The steps of ws_module_flow_find. Each analysis takes a body as soon as it has been outlined,
// while that is in the cache and other threads outline the next ones.
#ifndef WS_WASM_FLOW_STEPS_H
#define WS_WASM_FLOW_STEPS_H

#include "wasm/flow/flow.h"

// Each outlined instruction has one of these bits: that of its ws_flow_t, or a finer one. Prefixed
// opcodes count as WS_FLOW_CONTINUES.
#define WS_SORT_OF_FLOW(flow) (1U << WS_FLOW_##flow)
enum {
  WS_SORT_DIRECT_CALL = WS_SORT_OF_FLOW(TRAPS) << 1,
  WS_SORT_TRY_TABLE = WS_SORT_DIRECT_CALL << 1,
};

// One body's part of the outline.
typedef struct ws_outlined_body_t {
  const ws_module_t *module;
  uint32_t defined;
  const uint32_t *offsets;
  size_t count;
  const uint16_t *opcode_sorts;  // For each first byte.
  unsigned sorts;                // Those that occur.
} ws_outlined_body_t;

// One of the callers of a callee. Link 0 ends a list.
typedef struct ws_caller_link_t {
  uint32_t caller;
  uint32_t next;
} ws_caller_link_t;

// Set the first two fields, and leave the rest zero.
typedef struct ws_return_search_t {
  ws_returns_t *returns;
  bool ignores_unreachable;
  WS_VECTOR(uint32_t) first_links;  // For each callee.
  WS_VECTOR(ws_caller_link_t) links;
  WS_VECTOR(uint32_t) pending;  // Callees that may not return, whose callers do not know it yet.
  bool failed;                  // Memory ran out.
} ws_return_search_t;

WS_MUST_USE ws_status_t ws_return_search_start(ws_return_search_t *search);
// It also checks the indices of tables.
WS_MUST_USE ws_status_t ws_return_search_add(ws_return_search_t *search,
                                             const ws_outlined_body_t *body);
WS_MUST_USE ws_status_t ws_return_search_finish(ws_return_search_t *search);
void ws_return_search_release(ws_return_search_t *search);

// Of `returns` they need only the signatures, which starting its search finds.
WS_MUST_USE ws_status_t ws_boundary_start(const ws_returns_t *returns, ws_boundary_t *out_boundary);
void ws_boundary_add(ws_boundary_t *boundary, const ws_outlined_body_t *body);
WS_MUST_USE ws_status_t ws_boundary_finish(ws_boundary_t *boundary);

#endif
