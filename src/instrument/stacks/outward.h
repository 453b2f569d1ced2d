// Which calls can reach code outside the module with no call of the module's own left in between.
// Whatever that code calls back belongs under the caller.
#ifndef WS_INSTRUMENT_STACKS_OUTWARD_H
#define WS_INSTRUMENT_STACKS_OUTWARD_H

#include "wasm/returns.h"

typedef struct ws_outward_t {
  const ws_returns_t *returns;
  WS_VECTOR(bool) table_has_import;
  WS_VECTOR(bool) has_tail_call;  // For each defined function.
  bool tail_calls_leave;          // Some tail call is itself outward.
} ws_outward_t;

// Release the result also after a failure.
WS_MUST_USE ws_status_t ws_outward_find(const ws_outline_t *outline, const ws_returns_t *returns,
                                        ws_outward_t *out_outward);
void ws_outward_release(ws_outward_t *outward);

bool ws_call_is_outward(const ws_outward_t *outward, const ws_instruction_t *call);

#endif
