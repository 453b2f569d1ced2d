// Finds an image in the memory of a process. Wasmtime uses it where it lies, with only its text
// made executable, so each executable mapping is a place to look.
#ifndef WS_HOST_WASMTIME_CODE_MAPPED_IMAGE_H
#define WS_HOST_WASMTIME_CODE_MAPPED_IMAGE_H

#include "sample/process.h"

typedef struct ws_mapped_image_t {
  uint64_t address;
  uint32_t size;  // 0 if there is none.
} ws_mapped_image_t;

// The image whose text may start at `text_address`.
ws_mapped_image_t ws_find_mapped_image(const ws_process_t *process, uint64_t text_address);

#endif
