// Where control can pass between a module and the code outside it.
//
// A function is open if outside code can call it, and a call is open if it can reach outside code.
// So that each call agrees with its callee, the property spreads: an open call reaches only open
// functions and outside code, and a closed call reaches only closed functions.
#ifndef WS_WASM_FLOW_BOUNDARY_H
#define WS_WASM_FLOW_BOUNDARY_H

#include "wasm/flow/returns.h"

typedef struct ws_boundary_t {
  const ws_returns_t *returns;
  // For the functions, then for the signatures, then for the outside. Those that are open end up
  // with the outside's value.
  WS_VECTOR(uint32_t) groups;
  WS_VECTOR(bool) is_referenced;  // For each function: whether a table or a reference can hold it.
  bool shares_references;         // With the outside.
} ws_boundary_t;

// Release the result also after a failure.
WS_MUST_USE ws_status_t ws_boundary_find(const ws_outline_t *outline, const ws_returns_t *returns,
                                         ws_boundary_t *out_boundary);
void ws_boundary_release(ws_boundary_t *boundary);

bool ws_function_is_open(const ws_boundary_t *boundary, uint32_t function);
// `call` is a call or a tail call of the module.
bool ws_call_is_open(const ws_boundary_t *boundary, const ws_instruction_t *call);

#endif
