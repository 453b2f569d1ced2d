#include "host/perf_files/entries.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/reader.h"

enum {
  PIECE_SIZE = 64 << 10,
  ENTRY_LIMIT = 256 << 20,
  JITDUMP_MAGIC = 0x4a695444,
  JITDUMP_HEADER_SIZE = 40,
  RECORD_HEADER_SIZE = 16,
  CODE_LOAD = 0,
};

// These give the size of the whole item at the start of `bytes`, or 0. It may be no entry.

// START SIZE NAME
static size_t read_line(ws_bytes_t bytes, ws_code_entry_t *entry) {
  char *end = bytes.size ? memchr(bytes.data, '\n', bytes.size) : NULL;
  if (!end) return 0;
  *end = 0;
  char *at = NULL;
  entry->start = strtoull((const char *)bytes.data, &at, 16);
  entry->size = strtoull(at, &at, 16);
  entry->name = ws_bytes_of(at + strspn(at, " "));
  return (size_t)(end - (const char *)bytes.data) + 1;
}

static size_t read_header(ws_entry_reader_t *file, ws_bytes_t bytes) {
  if (bytes.size < JITDUMP_HEADER_SIZE) return 0;
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  uint64_t magic = ws_read_fixed(&reader, 4);
  ws_read_fixed(&reader, 4);
  size_t size = ws_read_fixed(&reader, 4);
  file->is_malformed = magic != JITDUMP_MAGIC || size < JITDUMP_HEADER_SIZE;
  file->has_header = !file->is_malformed && size <= bytes.size;
  return file->has_header ? size : 0;
}

static size_t read_record(ws_entry_reader_t *file, ws_bytes_t bytes, ws_code_entry_t *entry) {
  if (bytes.size < RECORD_HEADER_SIZE) return 0;
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  uint64_t type = ws_read_fixed(&reader, 4);
  size_t size = ws_read_fixed(&reader, 4);
  file->is_malformed = size < RECORD_HEADER_SIZE;
  if (file->is_malformed || size > bytes.size) return 0;
  if (type != CODE_LOAD) return size;
  reader = ws_read_part(&reader, size - 8, NULL);
  ws_read_bytes(&reader, 24);  // The time, the ids and the address of the mapping.
  entry->start = ws_read_fixed(&reader, 8);
  entry->size = ws_read_fixed(&reader, 8);
  ws_read_fixed(&reader, 8);
  entry->name = ws_read_bytes(&reader, ws_reader_remaining(&reader));
  if (entry->name.size)
    entry->name.size = strnlen((const char *)entry->name.data, entry->name.size);
  return size;
}

static bool read_more(ws_entry_reader_t *reader) {
  ws_writer_t *buffer = &reader->buffer;
  buffer->size -= reader->used;
  if (buffer->data) memmove(buffer->data, buffer->data + reader->used, buffer->size);
  reader->used = 0;
  size_t wanted = buffer->size < PIECE_SIZE ? PIECE_SIZE : buffer->size;
  reader->is_malformed |= buffer->size > ENTRY_LIMIT || !ws_writer_reserve(buffer, wanted);
  if (reader->is_malformed) return false;
  ssize_t size = read(reader->descriptor, buffer->data + buffer->size, wanted);
  if (size > 0) buffer->size += (size_t)size;
  return size > 0;
}

bool ws_read_code_entry(ws_entry_reader_t *reader, ws_code_entry_t *out_entry) {
  if (!reader->buffer.data && !read_more(reader)) return false;
  while (!reader->is_malformed) {
    *out_entry = (ws_code_entry_t){0};
    ws_bytes_t bytes = {reader->buffer.data + reader->used, reader->buffer.size - reader->used};
    size_t size = !reader->is_jitdump  ? read_line(bytes, out_entry)
                  : reader->has_header ? read_record(reader, bytes, out_entry)
                                       : read_header(reader, bytes);
    reader->used += size;
    if (out_entry->name.size && out_entry->start + out_entry->size > out_entry->start) return true;
    if (size == 0 && !read_more(reader)) break;
  }
  return false;
}

void ws_entry_reader_close(ws_entry_reader_t *reader) {
  if (reader->descriptor >= 0) close(reader->descriptor);
  ws_writer_release(&reader->buffer);
}
