// The counting copy of a guest's module or component.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_COUNTING_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_COUNTING_H

#include "host/wasmtime/embedded/guest/guest.h"

// Release the result also after a failure.
WS_MUST_USE ws_status_t ws_count_module(const ws_guest_t *guest, const ws_binary_t *original,
                                        ws_rewritten_t *out_rewritten);

// Once all modules have their copies: fails if heaps are counted and none has one.
WS_MUST_USE ws_status_t ws_check_allocators(const ws_guest_t *guest);

// For a component: the first makes each core instance join the guest's instances as the engine
// creates it, and the second writes the guest's `component.counting`.
void ws_watch_core_instances(ws_guest_t *guest, wasm_config_t *config);
WS_MUST_USE ws_status_t ws_count_component(ws_guest_t *guest);

// The number of the core module that a frame of the counting component is in, or WS_NONE.
uint32_t ws_counted_module_of(const ws_guest_t *guest, ws_backtrace_frame_t frame);

#endif
