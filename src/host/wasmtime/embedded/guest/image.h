// The images of what the embedded engine has compiled. They borrow from the compiled code.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_IMAGE_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_IMAGE_H

#include <wasmtime.h>

#include "host/wasmtime/code/image.h"
#include "host/wasmtime/embedded/guest/guest.h"

// These two refuse another major version than that of the headers. An error leaves nothing to
// release.
WS_MUST_USE ws_status_t ws_module_image(const ws_guest_module_t *module,
                                        const ws_module_t *original, ws_image_t *out_image);
// `elf` is that of the program's component.
WS_MUST_USE ws_status_t ws_component_image(ws_bytes_t elf, const ws_program_t *program,
                                           ws_image_t *out_image);

// The C API has no call for this. The process must hold exactly one compiled component.
WS_MUST_USE ws_status_t ws_find_component_elf(ws_bytes_t *out_elf);

#endif
