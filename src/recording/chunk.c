#include "recording/chunk.h"

#include <zlib.h>

#define INFO_ROW(identifier, name, tag, version) {#name " chunk", tag, version},
const ws_chunk_info_t ws_chunk_info[] = {WS_CHUNK_TYPES(INFO_ROW)};

uint32_t ws_chunk_checksum(ws_bytes_t bytes) {
  return (uint32_t)crc32_z(0, bytes.data, bytes.size);
}

size_t ws_chunk_begin(ws_writer_t *writer, ws_bytes_t tag, uint32_t version) {
  size_t start = writer->size;
  ws_write_bytes(writer, tag);
  ws_write_fixed(writer, version, WS_CHUNK_FIELD_SIZE);
  for (int field = 0; field < 3; field++) ws_write_fixed(writer, 0, WS_CHUNK_FIELD_SIZE);
  return start;
}

void ws_chunk_end(ws_writer_t *writer, size_t start) {
  size_t end = writer->size;
  if (end - start > UINT32_MAX) writer->failed = true;
  if (writer->failed) return;
  const uint8_t *chunk = writer->data + start;
  ws_bytes_t payload = {chunk + WS_CHUNK_FRAMING_SIZE, end - start - WS_CHUNK_FRAMING_SIZE};
  ws_bytes_t fields = {chunk, WS_CHUNK_FRAMING_SIZE - WS_CHUNK_FIELD_SIZE};
  writer->size = start + (size_t)2 * WS_CHUNK_FIELD_SIZE;
  ws_write_fixed(writer, payload.size, WS_CHUNK_FIELD_SIZE);
  ws_write_fixed(writer, ws_chunk_checksum(payload), WS_CHUNK_FIELD_SIZE);
  ws_write_fixed(writer, ws_chunk_checksum(fields), WS_CHUNK_FIELD_SIZE);
  writer->size = end;
}
