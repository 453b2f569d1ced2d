// The entries of the data section.
#ifndef WS_INSTRUMENT_SPLIT_SEGMENT_H
#define WS_INSTRUMENT_SPLIT_SEGMENT_H

#include "base/writer.h"
#include "wasm/module.h"

typedef struct ws_segment_t {
  uint32_t memory;     // WS_NONE for a passive one.
  ws_bytes_t address;  // A constant expression, with its `end`.
  ws_bytes_t bytes;
} ws_segment_t;

typedef WS_VECTOR(ws_segment_t) ws_segments_t;

// Appends the module's segments.
WS_MUST_USE ws_status_t ws_read_segments(const ws_module_t *module, ws_segments_t *inout_segments);
void ws_write_segment(ws_writer_t *writer, ws_segment_t segment);

#endif
