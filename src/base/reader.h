// The bounds-checked cursor through which all untrusted bytes pass. Integers are little-endian or
// LEB128. After its first error a reader is empty and yields zeros, so one check covers a record.
// A reader owns nothing and may be copied.
//
// A count is checked against the bytes that are left before anything is allocated for it. Where a
// few bytes can refer to something long (DWARF's entries, a source map's paths, a recording's names
// and inline chains), the caller gives all references one budget that grows with the file.
#ifndef WS_BASE_READER_H
#define WS_BASE_READER_H

#include "base/bytes.h"
#include "base/status.h"

typedef struct ws_reader_t {
  const uint8_t *at;
  const uint8_t *end;
  const uint8_t *start;
  size_t start_offset;  // Of `start` in the file.
  const char *what;     // Names the bytes in an error, such as "export section". May be NULL.
  const char *error;    // The first one, or NULL.
  size_t error_offset;
} ws_reader_t;

ws_reader_t ws_reader_of(ws_bytes_t bytes, size_t file_offset, const char *what);

// "WHAT, offset 0x1f3: CAUSE" for the first error, or success.
WS_MUST_USE ws_status_t ws_reader_status(const ws_reader_t *reader);

// Records an error at the cursor or at a file offset. `cause` must outlive the reader.
void ws_reader_fail(ws_reader_t *reader, const char *cause);
void ws_reader_fail_at(ws_reader_t *reader, size_t offset, const char *cause);

static inline size_t ws_reader_remaining(const ws_reader_t *reader) {
  return (size_t)(reader->end - reader->at);
}

// Of the cursor, in the file.
static inline size_t ws_reader_offset(const ws_reader_t *reader) {
  return reader->start_offset + (size_t)(reader->at - reader->start);
}

// What has been read since the cursor was at `start`, and what has not been read yet.
static inline ws_bytes_t ws_reader_since(const ws_reader_t *reader, const uint8_t *start) {
  return (ws_bytes_t){start, (size_t)(reader->at - start)};
}
static inline ws_bytes_t ws_reader_rest(const ws_reader_t *reader) {
  return (ws_bytes_t){reader->at, ws_reader_remaining(reader)};
}

static inline uint8_t ws_read_byte(ws_reader_t *reader) {
  if (reader->at < reader->end) return *reader->at++;
  ws_reader_fail(reader, "unexpected end");
  return 0;
}

// An integer of `size` bytes, at most 8.
uint64_t ws_read_fixed(ws_reader_t *reader, size_t size);

// LEB128 that must fit in `bits` bits. Padding is accepted as far as WebAssembly accepts it.
uint64_t ws_read_uleb(ws_reader_t *reader, unsigned bits);
int64_t ws_read_sleb(ws_reader_t *reader, unsigned bits);

static inline uint32_t ws_read_u32(ws_reader_t *reader) {
  if (reader->at < reader->end && *reader->at < 0x80) return *reader->at++;
  return (uint32_t)ws_read_uleb(reader, 32);
}

static inline uint64_t ws_read_u64(ws_reader_t *reader) {
  if (reader->at < reader->end && *reader->at < 0x80) return *reader->at++;
  return ws_read_uleb(reader, 64);
}

// The length of a list whose items take at least `item_size` bytes each. It fails if they cannot
// fit in what remains, so the result is safe to allocate for.
uint32_t ws_read_count(ws_reader_t *reader, size_t item_size);

ws_bytes_t ws_read_bytes(ws_reader_t *reader, uint64_t size);

// A LEB128 length and that many bytes.
ws_bytes_t ws_read_sized(ws_reader_t *reader);

// A reader for the next `size` bytes. If they are not there, both readers fail.
ws_reader_t ws_read_part(ws_reader_t *reader, uint64_t size, const char *what);

// A reader of `bytes` that has passed `offset` of them, or has failed.
static inline ws_reader_t ws_reader_at(ws_bytes_t bytes, uint64_t offset) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  ws_read_bytes(&reader, offset);
  return reader;
}

#endif
