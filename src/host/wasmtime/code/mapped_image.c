#include "host/wasmtime/code/mapped_image.h"

#include "host/wasmtime/code/image.h"

// Only small sections come before the text, which is aligned to the largest page that the processor
// can have.
enum { SMALLEST_PAGE = 1 << 12, LARGEST_PAGE = 1 << 16 };

ws_mapped_image_t ws_find_mapped_image(const ws_process_t *process, uint64_t text_address) {
  for (uint64_t back = SMALLEST_PAGE; back <= LARGEST_PAGE && back <= text_address; back *= 4) {
    uint8_t header[WS_IMAGE_HEADER_SIZE];
    uint64_t address = text_address - back;
    size_t header_size = ws_process_read(process, address, header, sizeof header);
    uint32_t size = ws_image_size((ws_bytes_t){header, header_size});
    if (size > back && ws_process_read(process, address + size - 1, header, 1) == 1) {
      return (ws_mapped_image_t){address, size};
    }
  }
  return (ws_mapped_image_t){0};
}
