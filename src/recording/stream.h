// Takes a file apart into checked chunks, holding about one in memory. It need not be seekable.
#ifndef WS_RECORDING_STREAM_H
#define WS_RECORDING_STREAM_H

#include "base/reader.h"
#include "recording/chunk.h"

// Offsets are the file's.
typedef struct ws_stream_t {
  const char *path;
  int descriptor;  // -1 once `window` reaches the end.
  ws_writer_t window;
  size_t window_offset;
  size_t offset;           // Of the next chunk.
  size_t previous_offset;  // Of the one before.
  size_t searched;         // Bytes that were read in vain, in chunks that proved cut off.
  bool started;            // Whether there was a header.
  bool has_checksums;      // As the last header has.
  bool is_own;  // This process has just written it, so the checksums of payloads can tell nothing.
  // For a file that is still being written: gives whether there may be more now. May be NULL.
  bool (*wait_for_more)(void *context);
  void *context;
} ws_stream_t;

typedef enum ws_stream_event_t {
  WS_STREAM_CHUNK,
  WS_STREAM_CUT,  // Part of a chunk was passed over. A header or the end follows.
  WS_STREAM_END,
} ws_stream_event_t;

typedef struct ws_chunk_t {
  ws_stream_event_t event;
  size_t offset;
  ws_chunk_type_t type;  // This and the rest are for WS_STREAM_CHUNK only.
  uint32_t version;
  ws_reader_t payload;  // Valid until the next call.
  ws_bytes_t tag;       // The same.
} ws_chunk_t;

WS_MUST_USE ws_status_t ws_stream_open(const char *path, ws_stream_t *out_stream);
void ws_stream_close(ws_stream_t *stream);

// The first `size` bytes of a stream that has given no chunk yet, or as many as there are. Valid
// until the next call.
WS_MUST_USE ws_status_t ws_stream_peek(ws_stream_t *stream, size_t size, ws_bytes_t *out_bytes);

// If such a stream is of a gzip file, it goes on as one of the expanded data, as ws_expand_rest
// gives that.
WS_MUST_USE ws_status_t ws_stream_expand(ws_stream_t *stream, size_t limit,
                                         bool (*is_wanted)(ws_bytes_t start));

// For a file of another format: passes the next `size` bytes, or as many as there are. They are
// valid until the next call.
WS_MUST_USE ws_status_t ws_stream_take(ws_stream_t *stream, size_t size, ws_bytes_t *out_bytes);

// The first chunk is always a header. Errors start with the path.
WS_MUST_USE ws_status_t ws_stream_next(ws_stream_t *stream, ws_chunk_t *out_chunk);

#endif
