// Which calls always return, unless they fault or loop for ever. A call may not return if it can
// reach a `throw`, an `unreachable`, or code outside the module, which may throw or end the
// program.
#ifndef WS_WASM_FLOW_RETURNS_H
#define WS_WASM_FLOW_RETURNS_H

#include "wasm/flow/outline.h"

typedef struct ws_returns_t {
  const ws_module_t *module;
  // For each type. Types that a call could take for each other have the same signature.
  WS_VECTOR(uint32_t) signatures;
  // For each callee: the functions, then the tables, then for each signature the functions in
  // tables, then for each signature all functions.
  WS_VECTOR(bool) may_not_return;
  WS_VECTOR(bool) never_returns;  // For each function. False where that is not plain to see.
} ws_returns_t;

// Also checks the indices of every call. Release the result also after a failure.
WS_MUST_USE ws_status_t ws_returns_find(const ws_outline_t *outline, bool ignores_unreachable,
                                        ws_returns_t *out_returns);
void ws_returns_release(ws_returns_t *returns);

// In both, `call` is a call or a tail call of the module.
bool ws_call_always_returns(const ws_returns_t *returns, const ws_instruction_t *call);
bool ws_call_never_returns(const ws_returns_t *returns, const ws_instruction_t *call);

#endif
