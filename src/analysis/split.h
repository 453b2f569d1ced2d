// How a profile's total divides between wasm and its host.
#ifndef WS_ANALYSIS_SPLIT_H
#define WS_ANALYSIS_SPLIT_H

#include "analysis/walk.h"

// The four add up to the total.
typedef struct ws_host_split_t {
  uint64_t wasm;
  uint64_t called;   // In the host, under a call from wasm.
  uint64_t outside;  // In the host, with no wasm on the stack.
  uint64_t unsure;   // In the host, with callers that are missing.
  bool has_host;     // A function of the host is outermost, as it never is with an embedded engine.
} ws_host_split_t;

bool ws_is_wasm(ws_function_kind_t kind);

ws_host_split_t ws_host_split_of(const ws_walk_t *walk);

#endif
