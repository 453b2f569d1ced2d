// How large the guest's own linear memories are. Wasmtime tells that of an exported one. If there
// is another, as in every component, wasmscope maps them all itself.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORY_SIZE_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORY_SIZE_H

#include "host/wasmtime/embedded/guest/guest.h"

// While the engine is configured, after whatever else watches its memories.
void ws_measure_memories(ws_guest_t *guest, wasm_config_t *config);

// Before and after a module is instantiated. The second needs the guest's `instances_lock`.
void ws_expect_memories(ws_guest_t *guest, const ws_module_t *module);
WS_MUST_USE ws_status_t ws_keep_memories(ws_guest_t *guest, wasmtime_context_t *context,
                                         const ws_module_t *module,
                                         const wasmtime_instance_t *instance);

// Once the guest has stopped.
ws_memory_size_t ws_guest_memory_size(const ws_guest_t *guest);

#endif
