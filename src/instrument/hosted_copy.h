// Counting copies for a JavaScript host, which gives them their counters as imports. A copy ends
// with the custom section "wasmscope.origin", whose JSON js/shared/origin.js describes.
#ifndef WS_INSTRUMENT_HOSTED_COPY_H
#define WS_INSTRUMENT_HOSTED_COPY_H

#include "instrument/options.h"

// So many bytes after each module's counters are the host's.
enum { WS_HOST_TAIL_SIZE = 16 };

// Makes the copies of one run. Set the fields before `free_address`, and leave the rest zero.
typedef struct ws_copier_t {
  ws_count_kind_t kind;
  ws_heap_options_t heap;
  struct ws_guide_t *guide;  // Or NULL.
  // The host can give threads the same pages. Otherwise those that share a heap count apart, in
  // copies that import nothing.
  bool shares_heaps;
  uint32_t free_address;
  uint32_t copy_count;
} ws_copier_t;

// `id` is the host's name for the module, in letters and digits. Make each copy once, since all
// threads must agree on its addresses. Release the copy also after a failure. Errors name no file.
WS_MUST_USE ws_status_t ws_make_hosted_copy(ws_copier_t *copier, const char *id,
                                            bool has_multiple_memories, ws_bytes_t original,
                                            ws_writer_t *out_copy);

#endif
