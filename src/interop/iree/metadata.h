// The FlatBuffer in which an IREE module lists its functions and dispatch sites.
#ifndef WS_INTEROP_IREE_METADATA_H
#define WS_INTEROP_IREE_METADATA_H

#include "base/reader.h"
#include "base/text.h"

// Zeroed, it is empty.
typedef struct ws_iree_metadata_t {
  WS_VECTOR(const char *) function_names;  // Empty text where a function has none.
  WS_VECTOR(uint32_t) site_functions;
} ws_iree_metadata_t;

// The names live in `strings`. Release the metadata also after a failure.
WS_MUST_USE ws_status_t ws_iree_metadata_read(ws_reader_t buffer, ws_strings_t *strings,
                                              ws_iree_metadata_t *out_metadata);
void ws_iree_metadata_release(ws_iree_metadata_t *metadata);

#endif
