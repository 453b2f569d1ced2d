#include "recording/stream.h"

#include <unistd.h>

#include "base/os/file.h"
#include "base/os/gzip.h"
#include "wasm/header.h"

enum {
  HEADER_SIZE = WS_CHUNK_FRAMING_SIZE + sizeof WS_CHUNK_MAGIC,
  READ_AHEAD = 256 * 1024,
  // Chunks that overlap one another would otherwise make reading quadratic.
  SEARCH_ALLOWANCE = 256 * 1024 * 1024,
};

typedef struct framing_t {
  ws_chunk_type_t type;
  uint32_t version;
  uint32_t size;
  uint32_t checksum;
  bool has_checksums;
  bool valid;
} framing_t;

ws_status_t ws_stream_open(const char *path, ws_stream_t *out_stream) {
  *out_stream = (ws_stream_t){.path = path, .descriptor = -1};
  return ws_file_open(path, &out_stream->descriptor);
}

static void stop_reading(ws_stream_t *stream) {
  if (stream->descriptor >= 0) close(stream->descriptor);
  stream->descriptor = -1;
}

void ws_stream_close(ws_stream_t *stream) {
  stop_reading(stream);
  ws_writer_release(&stream->window);
}

static size_t window_end(const ws_stream_t *stream) {
  return stream->window_offset + stream->window.size;
}

// As many of these bytes as the window has.
static ws_bytes_t view(const ws_stream_t *stream, size_t offset, size_t size) {
  if (offset >= window_end(stream)) return (ws_bytes_t){0};
  size_t available = window_end(stream) - offset;
  return (ws_bytes_t){stream->window.data + (offset - stream->window_offset),
                      size < available ? size : available};
}

// Makes the window reach `size` bytes past the next chunk's start, if the file does. A header's
// worth of bytes stays behind that, for find_header.
static ws_status_t fill(ws_stream_t *stream, size_t size) {
  if (stream->descriptor < 0 || window_end(stream) - stream->offset >= size) return WS_OK;
  size_t behind = stream->offset - stream->window_offset;
  if (behind > HEADER_SIZE && behind >= stream->window.size / 2) {
    size_t dropped = behind - HEADER_SIZE;
    stream->window.size -= dropped;
    stream->window_offset += dropped;
    memmove(stream->window.data, stream->window.data + dropped, stream->window.size);
  }
  size_t end = stream->offset + size + READ_AHEAD;
  do {
    WS_TRY(ws_file_read_some(stream->descriptor, stream->path, end - window_end(stream),
                             &stream->window));
    if (window_end(stream) >= (stream->wait_for_more ? stream->offset + size : end)) return WS_OK;
  } while (stream->wait_for_more && stream->wait_for_more(stream->context));
  stop_reading(stream);
  return WS_OK;
}

ws_status_t ws_stream_peek(ws_stream_t *stream, size_t size, ws_bytes_t *out_bytes) {
  WS_TRY(fill(stream, size));
  *out_bytes = view(stream, 0, size);
  return WS_OK;
}

ws_status_t ws_stream_expand(ws_stream_t *stream, size_t limit,
                             bool (*is_wanted)(ws_bytes_t start)) {
  WS_TRY(fill(stream, HEADER_SIZE));
  if (!ws_is_gzip(ws_writer_bytes(&stream->window))) return WS_OK;
  ws_status_t status =
      ws_expand_rest(stream->descriptor, stream->path, limit, is_wanted, &stream->window);
  stop_reading(stream);
  return status;
}

ws_status_t ws_stream_take(ws_stream_t *stream, size_t size, ws_bytes_t *out_bytes) {
  WS_TRY(fill(stream, size));
  *out_bytes = view(stream, stream->offset, size);
  stream->offset += out_bytes->size;
  return WS_OK;
}

static bool starts_like_tag(ws_bytes_t bytes) {
  for (size_t i = 0; i < bytes.size && i < WS_CHUNK_FIELD_SIZE; i++) {
    if (bytes.data[i] < 'a' || bytes.data[i] > 'z') return false;
  }
  return true;
}

static framing_t read_framing(ws_bytes_t bytes) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  framing_t framing = {0};
  ws_bytes_t tag = ws_read_bytes(&reader, WS_CHUNK_FIELD_SIZE);
  framing.version = (uint32_t)ws_read_fixed(&reader, WS_CHUNK_FIELD_SIZE);
  framing.size = (uint32_t)ws_read_fixed(&reader, WS_CHUNK_FIELD_SIZE);
  framing.checksum = (uint32_t)ws_read_fixed(&reader, WS_CHUNK_FIELD_SIZE);
  ws_bytes_t fields = {bytes.data, ws_reader_offset(&reader)};
  uint32_t checksum = (uint32_t)ws_read_fixed(&reader, WS_CHUNK_FIELD_SIZE);
  if (reader.error || !starts_like_tag(tag) || framing.version == 0) return framing;
  while (framing.type < WS_CHUNK_UNKNOWN &&
         memcmp(tag.data, ws_chunk_info[framing.type].tag, WS_CHUNK_FIELD_SIZE) != 0) {
    framing.type++;
  }
  framing.has_checksums = checksum || framing.checksum;
  framing.valid = !framing.has_checksums || checksum == ws_chunk_checksum(fields);
  return framing;
}

static bool is_header(const ws_stream_t *stream, size_t offset) {
  ws_bytes_t magic = {(const uint8_t *)WS_CHUNK_MAGIC, sizeof WS_CHUNK_MAGIC};
  if (!ws_bytes_equal(view(stream, offset + WS_CHUNK_FRAMING_SIZE, magic.size), magic)) {
    return false;
  }
  framing_t framing = read_framing(view(stream, offset, WS_CHUNK_FRAMING_SIZE));
  return framing.valid && framing.type == WS_CHUNK_HEADER && framing.size == magic.size;
}

// Where a recording that was cut off and joined to another ends, within `size` bytes of the next
// chunk's start. The search begins earlier, since the header's first bytes may by chance be those
// that the chunk before was missing.
static bool find_header(const ws_stream_t *stream, size_t size, size_t *out_offset) {
  size_t at = stream->previous_offset + 1;
  if (at + HEADER_SIZE < stream->offset) at = stream->offset - HEADER_SIZE;
  for (; at < stream->offset + size && at < window_end(stream); at++) {
    if (at == stream->offset || !is_header(stream, at)) continue;
    *out_offset = at;
    return true;
  }
  return false;
}

static ws_status_t not_a_recording(const ws_stream_t *stream) {
  ws_bytes_t start = view(stream, 0, HEADER_SIZE);
  if (start.size == 0) return ws_error("%s: not a recording: the file is empty", stream->path);
  if (ws_is_component(start)) {
    return ws_error(
        "%s: a WebAssembly component, not a recording; `wasmscope record` records the command that "
        "runs it",
        stream->path);
  }
  if (ws_bytes_start_with(start, (ws_bytes_t){(const uint8_t *)"\0asm", 4})) {
    return ws_error(
        "%s: a WebAssembly module, not a recording; `wasmscope run` records one, and `wasmscope "
        "size` measures it",
        stream->path);
  }
  ws_bytes_t tag = ws_bytes_of(ws_chunk_info[WS_CHUNK_HEADER].tag);
  if (ws_bytes_start_with(start, tag) || ws_bytes_start_with(tag, start)) {
    return ws_error("%s: offset 0x0: the recording's header is %s", stream->path,
                    start.size < HEADER_SIZE ? "cut off" : "damaged");
  }
  return ws_error("%s: not a wasmscope recording; `wasmscope run` records one", stream->path);
}

// For a chunk of `size` bytes that cannot be used: it was cut off, or else it is damaged.
static ws_status_t pass_over(ws_stream_t *stream, size_t size, const char *cause,
                             ws_chunk_t *out_chunk) {
  WS_TRY(fill(stream, size + HEADER_SIZE));
  ws_bytes_t present = view(stream, stream->offset, size);
  if (present.size == size) stream->searched += size;
  size_t next;
  if (stream->searched > SEARCH_ALLOWANCE + 2 * stream->offset ||
      !find_header(stream, size, &next)) {
    if (!stream->started) return not_a_recording(stream);
    if (present.size == size || !starts_like_tag(present)) {
      return ws_error("%s: offset 0x%zx: the recording is damaged: %s", stream->path,
                      stream->offset, cause);
    }
    next = window_end(stream);
  }
  out_chunk->event = WS_STREAM_CUT;
  stream->offset = stream->previous_offset = next;
  return WS_OK;
}

// Counters have no checksum, so ones that were cut off and joined to more would pass for whole.
static bool holds_header(const ws_stream_t *stream, size_t size) {
  ws_bytes_t bytes =
      view(stream, stream->offset + WS_CHUNK_FRAMING_SIZE, size + sizeof WS_CHUNK_MAGIC - 1);
  return bytes.size && memmem(bytes.data, bytes.size, WS_CHUNK_MAGIC, sizeof WS_CHUNK_MAGIC);
}

ws_status_t ws_stream_next(ws_stream_t *stream, ws_chunk_t *out_chunk) {
  *out_chunk = (ws_chunk_t){.event = WS_STREAM_END, .offset = stream->offset};
  WS_TRY(fill(stream, HEADER_SIZE));
  if (stream->started && stream->offset == window_end(stream)) return WS_OK;
  framing_t framing = read_framing(view(stream, stream->offset, WS_CHUNK_FRAMING_SIZE));
  bool in_place = framing.type == WS_CHUNK_HEADER
                      ? is_header(stream, stream->offset)
                      : stream->started && (framing.has_checksums || !stream->has_checksums);
  bool is_cut_header = framing.type == WS_CHUNK_HEADER && framing.size == sizeof WS_CHUNK_MAGIC;
  if (!framing.valid || !in_place) {
    size_t size = framing.valid && is_cut_header ? HEADER_SIZE : WS_CHUNK_FRAMING_SIZE;
    return pass_over(stream, size, "no valid chunk starts here", out_chunk);
  }
  size_t size = WS_CHUNK_FRAMING_SIZE + (size_t)framing.size;
  WS_TRY(fill(stream, size + HEADER_SIZE));
  size_t payload_offset = stream->offset + WS_CHUNK_FRAMING_SIZE;
  ws_bytes_t payload = view(stream, payload_offset, framing.size);
  if (payload.size < framing.size || (framing.has_checksums && !stream->is_own &&
                                      ws_chunk_checksum(payload) != framing.checksum)) {
    return pass_over(stream, size, "the chunk does not match its checksum", out_chunk);
  }
  if (framing.type == WS_CHUNK_COUNTERS && holds_header(stream, size)) {
    return pass_over(stream, size, "the counters hold a part of a header", out_chunk);
  }
  if (framing.type == WS_CHUNK_HEADER) {
    stream->started = true;
    stream->has_checksums = framing.has_checksums;
  }
  const char *name = framing.type == WS_CHUNK_UNKNOWN ? "chunk" : ws_chunk_info[framing.type].name;
  *out_chunk = (ws_chunk_t){WS_STREAM_CHUNK,
                            stream->offset,
                            framing.type,
                            framing.version,
                            ws_reader_of(payload, payload_offset, name),
                            view(stream, stream->offset, WS_CHUNK_FIELD_SIZE)};
  stream->previous_offset = stream->offset;
  stream->offset += size;
  return WS_OK;
}
