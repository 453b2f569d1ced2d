#include "recording/chunk.h"

#include <zlib.h>

#include "profile/profile.h"

#define INFO_ROW(identifier, name, tag, version) {#name " chunk", tag, version},
const ws_chunk_info_t ws_chunk_info[] = {WS_CHUNK_TYPES(INFO_ROW)};

uint32_t ws_chunk_checksum(ws_bytes_t bytes) {
  return (uint32_t)crc32_z(0, bytes.data, bytes.size);
}

size_t ws_chunk_begin(ws_writer_t *writer, ws_chunk_type_t type) {
  const ws_chunk_info_t *info = &ws_chunk_info[type];
  return ws_chunk_begin_tagged(writer, ws_bytes_of(info->tag), info->version);
}

size_t ws_chunk_begin_tagged(ws_writer_t *writer, ws_bytes_t tag, uint32_t version) {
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

void ws_chunk_write_header(ws_writer_t *writer) {
  size_t start = ws_chunk_begin(writer, WS_CHUNK_HEADER);
  ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)WS_CHUNK_MAGIC, sizeof WS_CHUNK_MAGIC});
  ws_chunk_end(writer, start);
}

void ws_chunk_write_run(ws_writer_t *writer, uint32_t rate, const char *command) {
  size_t start = ws_chunk_begin(writer, WS_CHUNK_RUN);
  ws_write_uleb(writer, rate);
  ws_chunk_write_text(writer, command);
  ws_chunk_end(writer, start);
}

void ws_chunk_write_flat_run(ws_writer_t *writer) {
  ws_chunk_end(writer, ws_chunk_begin(writer, WS_CHUNK_FLAT_RUN));
}

void ws_chunk_write_end(ws_writer_t *writer, uint64_t sample_count, const ws_run_t *run) {
  if (run->has_gaps) ws_chunk_end(writer, ws_chunk_begin(writer, WS_CHUNK_GAP));
  size_t start = ws_chunk_begin(writer, WS_CHUNK_END);
  ws_write_uleb(writer, sample_count);
  ws_write_uleb(writer, run->start_up_time);
  ws_write_uleb(writer, run->wall_time);
  ws_write_uleb(writer, run->cpu_time);
  ws_chunk_write_text(writer, run->ending);
  ws_chunk_end(writer, start);
}

void ws_chunk_write_opaque(ws_writer_t *writer, const char *module_name, ws_bytes_t bytes) {
  ws_chunk_write_header(writer);
  size_t start = ws_chunk_begin(writer, WS_CHUNK_OPAQUE);
  ws_chunk_write_text(writer, module_name);
  ws_write_sized(writer, bytes);
  ws_chunk_end(writer, start);
  ws_chunk_write_end(writer, 0, &(ws_run_t){0});
}

void ws_chunk_write_trap(ws_writer_t *writer) {
  ws_chunk_write_header(writer);
  ws_chunk_end(writer, ws_chunk_begin(writer, WS_CHUNK_TRAP));
  ws_chunk_write_end(writer, 0, &(ws_run_t){0});
}

void ws_chunk_write_note(ws_writer_t *writer, const char *text) {
  size_t start = ws_chunk_begin(writer, WS_CHUNK_NOTE);
  ws_chunk_write_text(writer, text);
  ws_chunk_end(writer, start);
}

void ws_chunk_write_text(ws_writer_t *writer, const char *text) {
  ws_write_sized(writer, ws_bytes_of(text ? text : ""));
}

void ws_chunk_write_batch(ws_writer_t *writer, ws_chunk_type_t type, ws_batch_t *batch) {
  if (batch->count == 0) return;
  if (batch->items.failed) writer->failed = true;
  size_t start = ws_chunk_begin(writer, type);
  ws_write_uleb(writer, batch->first);
  ws_write_uleb(writer, batch->count);
  ws_write_bytes(writer, ws_writer_bytes(&batch->items));
  ws_chunk_end(writer, start);
  batch->first += batch->count;
  batch->count = 0;
  batch->items.size = 0;
}
