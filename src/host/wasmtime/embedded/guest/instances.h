// Making instances and linking preloaded modules. Wasmtime's linker could do both, but it would
// keep the instances to itself, and counts are read from them.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_INSTANCES_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_INSTANCES_H

#include "host/wasmtime/embedded/guest/guest.h"

// Links a module to what the linker has now, makes an instance and initializes it as a reactor.
ws_stop_t ws_instantiate_reactor(ws_guest_t *guest, size_t module,
                                 wasmtime_instance_t *out_instance);

// Offers a module's exports to later ones. A command gets a new instance for each call.
ws_stop_t ws_preload(ws_guest_t *guest, size_t module);

bool ws_instance_function(wasmtime_context_t *context, const wasmtime_instance_t *instance,
                          ws_bytes_t name, wasmtime_func_t *out_function);

#endif
