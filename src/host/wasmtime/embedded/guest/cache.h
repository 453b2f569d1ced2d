// Compiled code of earlier runs. Wasmtime's own cache has no checksum, and would run damaged code.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_CACHE_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_CACHE_H

#include "host/wasmtime/embedded/guest/guest.h"

// These compile with the guest's engine, unless the cache has the result. A cache that cannot be
// used only costs time.
WS_MUST_USE ws_status_t ws_compile_module(const ws_guest_t *guest, ws_bytes_t wasm,
                                          ws_notices_t notices, wasmtime_module_t **out_module);
WS_MUST_USE ws_status_t ws_compile_component(const ws_guest_t *guest, ws_bytes_t wasm,
                                             ws_notices_t notices,
                                             wasmtime_component_t **out_component);

#endif
