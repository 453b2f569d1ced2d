// Turns walks into the recorder's frames, and tells the recorder of each function and place once.
#ifndef WS_HOST_WASMTIME_SAMPLER_FRAMES_H
#define WS_HOST_WASMTIME_SAMPLER_FRAMES_H

#include "host/wasmtime/image.h"
#include "host/wasmtime/sampler/walk.h"
#include "resolve/recorder.h"
#include "wasm/module.h"

typedef struct ws_frames_t ws_frames_t;

WS_MUST_USE ws_status_t ws_frames_create(ws_recorder_t *recorder, ws_frames_t **out_frames);
void ws_frames_destroy(ws_frames_t *frames);

// As ws_sampler_add_module and ws_sampler_add_image.
WS_MUST_USE ws_status_t ws_frames_add_module(ws_frames_t *frames, const ws_module_t *module,
                                             uint32_t recorded_module);
WS_MUST_USE ws_status_t ws_frames_add_image(ws_frames_t *frames, ws_image_t *image,
                                            size_t first_module);

// Sets the sample's stack, which is valid until the next call. `is_retrying` is as in
// ws_registers_t.
WS_MUST_USE ws_status_t ws_frames_of_walk(ws_frames_t *frames, const uintptr_t *words,
                                          size_t word_count, bool is_retrying, ws_sample_t *sample);

#endif
