// Turns the steps of a stack that lie in an image into the recorder's frames, and tells the
// recorder of each function and place once.
#ifndef WS_HOST_WASMTIME_CODE_FRAMES_H
#define WS_HOST_WASMTIME_CODE_FRAMES_H

#include "host/wasmtime/code/callees.h"
#include "host/wasmtime/code/image.h"
#include "sample/stack.h"

#define WS_ENGINE_NAME "wasmtime"

typedef struct ws_image_module_t {
  ws_callees_t callees;
  uint32_t recorded_id;
} ws_image_module_t;

// The frames of one image, wherever it is mapped. Set the first two fields and leave the rest zero.
typedef struct ws_image_frames_t {
  ws_image_t image;
  bool may_inline;   // Whether the host may have had calls inlined.
  bool has_inlined;  // In a function that has a frame.
  // By their numbers. Without them, functions have only the names of their symbols.
  WS_VECTOR(ws_image_module_t) modules;
  WS_VECTOR(struct ws_compiled_function_t) functions;  // By the index of their code in the image.
  ws_key_set_t text_offsets;
  WS_VECTOR(struct ws_code_place_t) places;  // By the ids of `text_offsets`.
} ws_image_frames_t;

// For each module to which the image is bound, in order, before the first frame. The module must
// outlive the frames. `is_alone` is as in ws_callees_t.
WS_MUST_USE ws_status_t ws_image_frames_add_module(ws_image_frames_t *frames,
                                                   const ws_module_t *module, uint32_t recorded_id,
                                                   bool is_alone);

// The region of an image whose text is at `text_address`. Its `data` is `frames`.
ws_region_t ws_image_region(ws_image_frames_t *frames, struct ws_host_t *host,
                            uint64_t text_address);

// As `push_frames` of ws_host_t, for a host whose regions are all such.
WS_MUST_USE ws_status_t ws_push_image_frames(const ws_trace_t *trace, size_t step,
                                             ws_stack_t *stack);

// Releases the image too.
void ws_image_frames_release(ws_image_frames_t *frames);

#endif
