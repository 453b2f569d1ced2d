#include "resolve/source_file.h"

#include "base/os/file.h"
#include "base/text.h"

enum { FILE_SIZE_LIMIT = 64 << 20, BYTES_READ_LIMIT = 256 << 20, LINE_SIZE_LIMIT = 1000 };

// Files that were unpacked or copied together differ slightly in time, in any order.
enum { SECONDS_OF_GRACE = 2 };

// Clang and most others end a line at a carriage return on its own; these compilers do not.
static bool lone_return_ends_line(const char *path) {
  static const char *const exceptions[] = {".rs", ".go", ".zig"};
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < WS_COUNT_OF(exceptions); i++) {
    if (strcmp(extension, exceptions[i]) == 0) return false;
  }
  return true;
}

static ws_status_t find_lines(ws_source_file_t *file, bool split_at_return) {
  ws_bytes_t text = ws_writer_bytes(&file->contents);
  size_t at = text.size - ws_without_byte_order_mark(text).size;
  while (at < text.size) {
    WS_TRY(WS_PUSH(&file->line_starts, (uint32_t)at));
    const uint8_t *feed = memchr(text.data + at, '\n', text.size - at);
    size_t next = feed ? (size_t)(feed + 1 - text.data) : text.size;
    // A return within the last bytes is the end of this line, or part of it.
    size_t ending = feed ? 2 : 1;
    while (split_at_return && next - at > ending) {
      const uint8_t *lone = memchr(text.data + at, '\r', next - at - ending);
      if (!lone) break;
      at = (size_t)(lone + 1 - text.data);
      WS_TRY(WS_PUSH(&file->line_starts, (uint32_t)at));
    }
    at = next;
  }
  return WS_OK;
}

ws_status_t ws_source_file_read(ws_roots_t *roots, const char *path, const char *module_path,
                                size_t *inout_bytes_read, ws_source_file_t *out_file) {
  *out_file = (ws_source_file_t){0};
  if (*inout_bytes_read > BYTES_READ_LIMIT) return WS_OK;
  bool is_left_out;
  ws_status_t unread =
      ws_roots_read(roots, path, FILE_SIZE_LIMIT, &out_file->contents, &is_left_out);
  if (unread) ws_writer_release(&out_file->contents);
  out_file->is_newer_than_module =
      !unread && module_path && ws_is_newer(path, module_path, SECONDS_OF_GRACE);
  wasmscope_status_destroy(unread);
  *inout_bytes_read += out_file->contents.size;
  return find_lines(out_file, lone_return_ends_line(path));
}

ws_status_t ws_source_file_of(const char *path, ws_bytes_t text, ws_source_file_t *out_file) {
  *out_file = (ws_source_file_t){0};
  if (text.size <= FILE_SIZE_LIMIT) ws_write_bytes(&out_file->contents, text);
  WS_TRY(ws_writer_status(&out_file->contents));
  return find_lines(out_file, lone_return_ends_line(path));
}

void ws_source_file_release(ws_source_file_t *file) {
  ws_writer_release(&file->contents);
  WS_RELEASE(&file->line_starts);
}

ws_bytes_t ws_source_file_bytes(const ws_source_file_t *file, uint32_t line) {
  size_t start = file->line_starts.items[line - 1];
  size_t end = line < file->line_starts.count ? file->line_starts.items[line] : file->contents.size;
  ws_bytes_t text = {file->contents.data + start, end - start};
  if (text.size && text.data[text.size - 1] == '\n') text.size--;
  if (text.size && text.data[text.size - 1] == '\r') text.size--;
  return text;
}

ws_status_t ws_source_file_line(const ws_source_file_t *file, uint32_t line, ws_arena_t *arena,
                                const char **out_text) {
  ws_bytes_t text = ws_source_file_bytes(file, line);
  bool too_long = text.size > LINE_SIZE_LIMIT;
  if (too_long) {
    // Cut between characters.
    text.size = LINE_SIZE_LIMIT;
    while (text.size > LINE_SIZE_LIMIT - 3 && (text.data[text.size] & 0xc0) == 0x80) text.size--;
  }
  ws_writer_t valid = {0};
  ws_write_utf8(&valid, text);
  if (too_long) ws_write_bytes(&valid, ws_bytes_of("…"));
  *out_text = valid.failed ? NULL : ws_arena_copy(arena, valid.data, valid.size);
  ws_writer_release(&valid);
  return *out_text ? WS_OK : ws_out_of_memory();
}
