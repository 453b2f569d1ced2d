// A growable buffer, the reader's counterpart. A zeroed writer is empty. It remembers a failed
// allocation, so its user checks once, at the end.
#ifndef WS_BASE_WRITER_H
#define WS_BASE_WRITER_H

#include "base/bytes.h"
#include "base/status.h"

typedef struct ws_writer_t {
  uint8_t *data;
  size_t size;  // May be lowered, to drop the tail.
  size_t capacity;
  bool failed;
  struct ws_writer_observer_t *observer;  // Usually NULL.
} ws_writer_t;

// Sees what ws_write_bytes is about to append, and so where it comes from.
typedef struct ws_writer_observer_t {
  void (*see)(struct ws_writer_observer_t *observer, const ws_writer_t *writer, ws_bytes_t bytes);
} ws_writer_observer_t;

WS_MUST_USE ws_status_t ws_writer_status(const ws_writer_t *writer);
void ws_writer_release(ws_writer_t *writer);

// Makes room for `extra` more bytes. False if it could not.
bool ws_writer_reserve(ws_writer_t *writer, size_t extra);

// Both are valid until the next write. The text is "" after a failure.
static inline ws_bytes_t ws_writer_bytes(const ws_writer_t *writer) {
  return (ws_bytes_t){writer->data, writer->size};
}
const char *ws_writer_text(ws_writer_t *writer);

static inline void ws_write_byte(ws_writer_t *writer, uint8_t byte) {
  if (writer->size < writer->capacity || ws_writer_reserve(writer, 1)) {
    writer->data[writer->size++] = byte;
  }
}

void ws_write_bytes(ws_writer_t *writer, ws_bytes_t bytes);
void ws_write_sized(ws_writer_t *writer, ws_bytes_t bytes);
void ws_write_fixed(ws_writer_t *writer, uint64_t value, size_t size);
void ws_write_uleb(ws_writer_t *writer, uint64_t value);
void ws_write_sleb(ws_writer_t *writer, int64_t value);
void ws_write_format(ws_writer_t *writer, const char *format, ...) WS_PRINTF(2, 3);

// Appends `text` so that it stays on one line and cannot steer a terminal: control characters,
// direction overrides and what is not UTF-8 become escapes such as \n, \x1b and \u202e.
void ws_write_printable(ws_writer_t *writer, const char *text);

// For what is known only once the bytes after `position` are written, such as their size.
void ws_insert_bytes(ws_writer_t *writer, size_t position, ws_bytes_t bytes);
void ws_insert_uleb(ws_writer_t *writer, size_t position, uint64_t value);
static inline void ws_insert_size(ws_writer_t *writer, size_t position) {
  ws_insert_uleb(writer, position, writer->size - position);
}

#endif
