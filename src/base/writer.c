#include "base/writer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/memory.h"

ws_status_t ws_writer_status(const ws_writer_t *writer) {
  return writer->failed ? ws_out_of_memory() : WS_OK;
}

void ws_writer_release(ws_writer_t *writer) {
  free(writer->data);
  *writer = (ws_writer_t){0};
}

static bool grow(ws_writer_t *writer, size_t extra) {
  if (writer->failed || extra > SIZE_MAX - writer->size ||
      !ws_vector_grow(&writer->data, &writer->capacity, writer->size + extra, 1)) {
    writer->failed = true;
    return false;
  }
  ws_prefer_huge_pages(writer->data, writer->capacity);
  return true;
}

bool ws_writer_reserve(ws_writer_t *writer, size_t extra) {
  return extra <= writer->capacity - writer->size || grow(writer, extra);
}

const char *ws_writer_text(ws_writer_t *writer) {
  if (writer->failed || !ws_writer_reserve(writer, 1)) return "";
  writer->data[writer->size] = 0;
  return (const char *)writer->data;
}

void ws_write_bytes(ws_writer_t *writer, ws_bytes_t bytes) {
  if (bytes.size == 0 || !ws_writer_reserve(writer, bytes.size)) return;
  if (writer->observer) writer->observer->see(writer->observer, writer, bytes);
  memcpy(writer->data + writer->size, bytes.data, bytes.size);
  writer->size += bytes.size;
}

void ws_write_sized(ws_writer_t *writer, ws_bytes_t bytes) {
  ws_write_uleb(writer, bytes.size);
  ws_write_bytes(writer, bytes);
}

void ws_write_fixed(ws_writer_t *writer, uint64_t value, size_t size) {
  if (!ws_writer_reserve(writer, size)) return;
  uint8_t *data = writer->data;
  size_t at = writer->size;
  for (writer->size += size; size-- > 0; value >>= 8) data[at++] = (uint8_t)value;
}

enum { LONGEST_LEB = 10 };

void ws_write_uleb(ws_writer_t *writer, uint64_t value) {
  if (!ws_writer_reserve(writer, LONGEST_LEB)) return;
  uint8_t *at = writer->data + writer->size;
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  writer->size = (size_t)(at - writer->data);
}

void ws_insert_bytes(ws_writer_t *writer, size_t position, ws_bytes_t bytes) {
  if (bytes.size == 0 || !ws_writer_reserve(writer, bytes.size)) return;
  memmove(writer->data + position + bytes.size, writer->data + position, writer->size - position);
  memcpy(writer->data + position, bytes.data, bytes.size);
  writer->size += bytes.size;
}

void ws_insert_uleb(ws_writer_t *writer, size_t position, uint64_t value) {
  uint8_t bytes[LONGEST_LEB];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) bytes[size++] = (uint8_t)(value | 0x80);
  bytes[size++] = (uint8_t)value;
  ws_insert_bytes(writer, position, (ws_bytes_t){bytes, size});
}

void ws_write_sleb(ws_writer_t *writer, int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) {
    ws_write_byte(writer, (uint8_t)(value | 0x80));
  }
  ws_write_byte(writer, (uint8_t)(value & 0x7f));
}

void ws_write_format(ws_writer_t *writer, const char *format, ...) {
  for (size_t needed = 64; ws_writer_reserve(writer, needed);) {
    size_t room = writer->capacity - writer->size;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf((char *)writer->data + writer->size, room, format, arguments);
    va_end(arguments);
    if (size < 0) break;
    if ((size_t)size < room) {
      writer->size += (size_t)size;
      return;
    }
    needed = (size_t)size + 1;
  }
  writer->failed = true;
}
