// Where a Go function's pcs are in its wasm code.
//
// A call pushes a constant return address on the goroutine's stack, which names the pc after it.
// And a function starts with a br_table on the pc, which leads to each of its basic blocks and to
// the point after each call. An optimiser leaves the first of these as it is, but not the second.
#ifndef WS_SYMBOLS_GO_CODE_H
#define WS_SYMBOLS_GO_CODE_H

#include "symbols/go/table.h"

// A call that pushes a return address. Jumps to other functions, and calls of helpers and of
// imports, push none.
typedef struct ws_go_call_t {
  uint32_t offset;
  uint32_t callee;     // WS_NONE if it is indirect.
  uint32_t return_pc;  // 0 for that of the stack check, after which the function starts again.
} ws_go_call_t;

// Code that runs from its start to a call or to the end of a basic block.
typedef struct ws_go_piece_t {
  uint32_t offset;
  uint32_t last;  // Where the instructions start that surely are of `last_pc`.
  uint32_t first_pc;
  uint32_t last_pc;
  uint32_t fork;        // The `if` that ends it or leads to its call, or 0. `last` is before it.
  uint32_t unwind;      // The branch after its call that asks whether to unwind, or 0.
  uint32_t targets[2];  // The pcs that it jumps to, or WS_NONE.
  uint32_t callee;      // Of its first direct call of any kind, or WS_NONE.
  bool has_call;        // That pushes a return address.
} ws_go_piece_t;

// Zeroed, it is empty. Reading again reuses its memory.
typedef struct ws_go_code_t {
  WS_VECTOR(ws_go_call_t) calls;  // By offset.
  bool jumps_away;                // To another function, which takes over its return address.
  // The rest is set only if the code is laid out as Go's compiler does it.
  uint32_t start;  // After the stack check, which a call passes once and a resumption never. Or 0.
  WS_VECTOR(ws_go_piece_t) pieces;  // From there on. The last may have WS_NONE as its `last_pc`.
  uint32_t end;                     // Of the last piece.
} ws_go_code_t;

// Code that does not decode gives what came before, so this fails only when memory runs out.
WS_MUST_USE ws_status_t ws_go_code_read(ws_go_code_t *code, const ws_go_table_t *table,
                                        const ws_go_function_t *function);
void ws_go_code_release(ws_go_code_t *code);

// NULL if there is none.
const ws_go_call_t *ws_go_call_at(const ws_go_code_t *code, uint32_t offset);

#endif
