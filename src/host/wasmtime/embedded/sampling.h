// Shows a guest's compiled code to the sampler.
#ifndef WS_HOST_WASMTIME_EMBEDDED_SAMPLING_H
#define WS_HOST_WASMTIME_EMBEDDED_SAMPLING_H

#include "host/wasmtime/code/frames.h"
#include "host/wasmtime/embedded/guest/guest.h"
#include "sample/self/sampler.h"

// Zeroed, it samples nothing. It must stay in place.
typedef struct ws_guest_sampling_t {
  ws_sampler_t *sampler;
  ws_host_t host;
  WS_VECTOR(ws_image_frames_t) images;
} ws_guest_sampling_t;

// Makes a sampler that is ready to start. `recorded_modules` has the recorder's id of each of the
// program's modules. Release it also after a failure, and before the guest.
WS_MUST_USE ws_status_t ws_guest_sampling_open(const ws_guest_t *guest, ws_recorder_t *recorder,
                                               const uint32_t *recorded_modules, uint32_t rate,
                                               ws_guest_sampling_t *sampling);
void ws_guest_sampling_release(ws_guest_sampling_t *sampling);

#endif
