#include "host/wasmtime/embedded/sampling.h"

#include "host/wasmtime/code/exits.h"
#include "host/wasmtime/embedded/guest/image.h"

static ws_status_t push_frames(ws_host_t *host, const ws_trace_t *trace, size_t step,
                               ws_stack_t *stack) {
  (void)host;
  return ws_push_image_frames(trace, step, stack);
}

ws_status_t ws_guest_sampling_open(const ws_guest_t *guest, ws_recorder_t *recorder,
                                   const uint32_t *recorded_modules, uint32_t rate,
                                   ws_guest_sampling_t *sampling) {
  const ws_program_t *program = guest->program;
  bool is_component = ws_program_is_component(program);
  sampling->host = (ws_host_t){.find_live_frame = ws_find_live_exit, .push_frames = push_frames};
  WS_TRY(ws_sampler_create(recorder, rate, WS_ENGINE_NAME, &sampling->sampler));
  WS_TRY(WS_RESIZE(&sampling->images, is_component ? 1 : program->modules.count));
  for (size_t i = 0; i < sampling->images.count; i++) {
    ws_image_frames_t *frames = &sampling->images.items[i];
    WS_TRY(is_component
               ? ws_component_image(guest->component.elf, program, &frames->image)
               : ws_module_image(&guest->modules.items[i],
                                 &program->modules.items[i].binary->module, &frames->image));
    ws_region_t region =
        ws_image_region(frames, &sampling->host, (uintptr_t)frames->image.text.data);
    WS_TRY(ws_sampler_add_region(sampling->sampler, &region));
  }
  for (size_t i = 0; i < program->modules.count; i++) {
    WS_TRY(ws_image_frames_add_module(&sampling->images.items[is_component ? 0 : i],
                                      &program->modules.items[i].binary->module,
                                      recorded_modules[i], program->modules.count == 1));
  }
  return WS_OK;
}

void ws_guest_sampling_release(ws_guest_sampling_t *sampling) {
  ws_sampler_destroy(sampling->sampler);
  for (size_t i = 0; i < sampling->images.count; i++) {
    ws_image_frames_release(&sampling->images.items[i]);
  }
  WS_RELEASE(&sampling->images);
}
