// Samples the thread that runs the guest, from a timer signal. docs/sampling.md has the method.
// One sampler may run in a process at a time, and the guest must be called synchronously.
#ifndef WS_HOST_WASMTIME_SAMPLER_SAMPLER_H
#define WS_HOST_WASMTIME_SAMPLER_SAMPLER_H

#include <wasmtime.h>

#include "host/wasmtime/image.h"
#include "resolve/recorder.h"
#include "wasm/module.h"

// Samples a second.
#define WS_SAMPLER_RATE_LIMIT 10000

typedef struct ws_sampler_t ws_sampler_t;

// On the thread that will run the guest. Checks the library's version and private layout with a
// probe module. The engine and the recorder must outlive the sampler.
WS_MUST_USE ws_status_t ws_sampler_create(wasm_engine_t *engine, ws_recorder_t *recorder,
                                          uint32_t rate, ws_sampler_t **out_sampler);

// Before the start, for each module. `recorded_module` is the id from ws_recorder_add_module. The
// module must live until the stop.
WS_MUST_USE ws_status_t ws_sampler_add_module(ws_sampler_t *sampler, const ws_module_t *module,
                                              uint32_t recorded_module);

// After those, for each image, whose modules are the added ones from `first_module` on. Takes the
// image, also on failure. Its code must live until the stop.
WS_MUST_USE ws_status_t ws_sampler_add_image(ws_sampler_t *sampler, ws_image_t *image,
                                             size_t first_module);

// On the guest's thread, just before the first instantiation. From here until the stop, only the
// sampler's own thread calls the recorder, and the store and the guest's thread must stay alive.
// It adds one instance, without memories or tables, to the store.
WS_MUST_USE ws_status_t ws_sampler_start(ws_sampler_t *sampler, wasmtime_context_t *context);

// From any thread, also while the guest still runs or is blocked: stops the timer and records the
// rest. Returns the recorder's first error. Does nothing unless the sampler is running.
WS_MUST_USE ws_status_t ws_sampler_stop(ws_sampler_t *sampler);

// Stops first if need be. Accepts NULL.
void ws_sampler_destroy(ws_sampler_t *sampler);

#endif
