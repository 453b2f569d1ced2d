// Finds a compiled component's image, for which Wasmtime's C API has no call.
#ifndef WS_HOST_WASMTIME_COMPONENT_IMAGE_H
#define WS_HOST_WASMTIME_COMPONENT_IMAGE_H

#include "base/bytes.h"
#include "base/status.h"

// The process must hold exactly one compiled component, from which the result borrows.
WS_MUST_USE ws_status_t ws_find_component_image(ws_bytes_t *out_elf);

#endif
