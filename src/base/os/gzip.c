#include "base/os/gzip.h"

#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/os/file.h"

enum { START_SIZE = 4096, STEP = 256 * 1024, GZIP_ONLY = 16 };

typedef struct expander_t {
  const char *path;
  int descriptor;  // -1 once `input` reaches the end.
  size_t limit;
  ws_writer_t input;
  size_t used;    // Of `input`.
  size_t offset;  // Of its start, in the file.
  z_stream zlib;
} expander_t;

// Leaves input unused, unless the file has ended.
static ws_status_t fill(expander_t *expander) {
  if (expander->used < expander->input.size || expander->descriptor < 0) return WS_OK;
  expander->offset += expander->used;
  expander->used = expander->input.size = 0;
  WS_TRY(
      ws_file_check_size(expander->descriptor, expander->path, expander->offset, expander->limit));
  WS_TRY(ws_file_read_some(expander->descriptor, expander->path, STEP, &expander->input));
  if (expander->input.size < STEP) expander->descriptor = -1;
  return WS_OK;
}

// Adds at most `room` bytes.
static ws_status_t step(expander_t *expander, size_t room, ws_writer_t *output, bool *out_ended) {
  if (!ws_writer_reserve(output, room)) {
    return ws_status_prefix(ws_out_of_memory(), "%s", expander->path);
  }
  z_stream *zlib = &expander->zlib;
  size_t available = expander->input.size - expander->used;
  if (available > STEP) available = STEP;
  zlib->next_in = expander->input.data + expander->used;
  zlib->avail_in = (uInt)available;
  zlib->next_out = output->data + output->size;
  zlib->avail_out = (uInt)room;
  int result = inflate(zlib, Z_NO_FLUSH);
  expander->used += available - zlib->avail_in;
  output->size += room - zlib->avail_out;
  *out_ended = result == Z_STREAM_END;
  if (result == Z_OK || *out_ended) return WS_OK;
  size_t offset = expander->offset + expander->used;
  if (result == Z_MEM_ERROR) return ws_status_prefix(ws_out_of_memory(), "%s", expander->path);
  if (result == Z_BUF_ERROR) {
    return ws_error("%s: the gzip data is cut off at offset 0x%zx; save or copy it again",
                    expander->path, offset);
  }
  return ws_error("%s: the gzip data is damaged before offset 0x%zx: %s", expander->path, offset,
                  zlib->msg ? zlib->msg : "it needs a dictionary");
}

// As gzip does, it joins the members of a file, and passes over the zeros that pad one.
static ws_status_t expand(expander_t *expander, bool (*is_wanted)(ws_bytes_t),
                          ws_writer_t *output) {
  for (bool ended = false;;) {
    WS_TRY(fill(expander));
    if (ended && expander->used == expander->input.size) return WS_OK;
    if (ended && expander->input.data[expander->used] == 0) {
      expander->used++;
      continue;
    }
    if (ended) inflateReset(&expander->zlib);
    bool is_starting = output->size < START_SIZE;
    WS_TRY(step(expander, is_starting ? START_SIZE - output->size : STEP, output, &ended));
    if (output->size > expander->limit) {
      return ws_error("%s: it expands to more than the limit of %zu bytes", expander->path,
                      expander->limit);
    }
    bool has_started = is_starting && output->size == START_SIZE;
    if (has_started && is_wanted && !is_wanted(ws_writer_bytes(output))) return WS_OK;
  }
}

ws_status_t ws_expand_rest(int descriptor, const char *path, size_t limit,
                           bool (*is_wanted)(ws_bytes_t start), ws_writer_t *inout_contents) {
  expander_t expander = {
      .path = path, .descriptor = descriptor, .limit = limit, .input = *inout_contents};
  if (inflateInit2(&expander.zlib, MAX_WBITS + GZIP_ONLY) != Z_OK) {
    return ws_status_prefix(ws_out_of_memory(), "%s", path);
  }
  *inout_contents = (ws_writer_t){0};
  ws_status_t status = expand(&expander, is_wanted, inout_contents);
  inflateEnd(&expander.zlib);
  ws_writer_release(&expander.input);
  return status;
}

ws_status_t ws_expand_if_gzip(const char *path, size_t limit, bool (*is_wanted)(ws_bytes_t start),
                              ws_writer_t *inout_contents) {
  if (!ws_is_gzip(ws_writer_bytes(inout_contents))) return WS_OK;
  return ws_expand_rest(-1, path, limit, is_wanted, inout_contents);
}

static ws_status_t read_expanded(int descriptor, const char *path, size_t limit,
                                 bool (*is_wanted)(ws_bytes_t), ws_writer_t *contents) {
  WS_TRY(ws_file_check_size(descriptor, path, 0, limit));
  WS_TRY(ws_file_read_some(descriptor, path, START_SIZE, contents));
  ws_bytes_t start = ws_writer_bytes(contents);
  bool has_ended = start.size < START_SIZE;
  if (ws_is_gzip(start)) {
    return ws_expand_rest(has_ended ? -1 : descriptor, path, limit, is_wanted, contents);
  }
  if (has_ended || (is_wanted && !is_wanted(start))) return WS_OK;
  return ws_file_read_rest(descriptor, path, limit, start.size, contents);
}

ws_status_t ws_file_read_expanded(const char *path, size_t limit,
                                  bool (*is_wanted)(ws_bytes_t start),
                                  ws_writer_t *inout_contents) {
  int descriptor = -1;
  WS_TRY(ws_file_open(path, &descriptor));
  ws_status_t status = read_expanded(descriptor, path, limit, is_wanted, inout_contents);
  close(descriptor);
  return status;
}
