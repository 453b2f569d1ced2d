// A guest that is a WASI 0.2 command component. The guest's engine and store must be there.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_COMPONENT_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_COMPONENT_H

#include "host/wasmtime/embedded/guest/guest.h"

// Compiles, and checks the imports and the export. No guest code runs.
WS_MUST_USE ws_status_t ws_component_prepare(ws_guest_t *guest, ws_notices_t notices);

// Instantiates and calls `run`. Sets the exit code if that returns.
ws_stop_t ws_component_run(ws_guest_t *guest, int *out_exit_code);

// Accepts one that is zeroed.
void ws_component_release(ws_guest_component_t *component);

#endif
