// Finds Wasmtime's private store context, and proves with a tiny module that walks through it work.
#ifndef WS_HOST_WASMTIME_SAMPLER_PROBE_H
#define WS_HOST_WASMTIME_SAMPLER_PROBE_H

#include <wasmtime.h>

#include "base/status.h"
#include "host/wasmtime/sampler/walk.h"

// The caller deletes the module.
WS_MUST_USE ws_status_t ws_probe_compile(wasm_engine_t *engine, wasmtime_module_t **out_probe);

// Runs the probe in a store of its own, and sets what `walker` knows of this thread and engine.
WS_MUST_USE ws_status_t ws_probe_check(wasm_engine_t *engine, const wasmtime_module_t *probe,
                                       ws_walker_t *walker);

// Points `walker` at a store. This instantiates the probe there, but runs nothing.
WS_MUST_USE ws_status_t ws_probe_attach(const wasmtime_module_t *probe, wasmtime_context_t *context,
                                        ws_walker_t *walker);

#endif
