// Wasmtime's errors as statuses of one line.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_ERRORS_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_ERRORS_H

#include <wasmtime.h>

#include "base/status.h"

// Each consumes its argument. NULL is success.
WS_MUST_USE ws_status_t ws_engine_error(wasmtime_error_t *error);
WS_MUST_USE ws_status_t ws_engine_trap(wasm_trap_t *trap);

#endif
