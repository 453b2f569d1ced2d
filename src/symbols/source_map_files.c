// Finds a source that is not where its map says, by the text that the map holds.
#include <unistd.h>

#include "symbols/nearby.h"
#include "symbols/paths.h"
#include "symbols/source_map.h"

// For all the sources of a map.
enum { TRY_LIMIT = 200000, BYTES_READ_LIMIT = 256 << 20 };

// A checkout may have other line ends.
static bool is_same_text(ws_bytes_t a, ws_bytes_t b) {
  a = ws_without_byte_order_mark(a);
  b = ws_without_byte_order_mark(b);
  for (size_t i = 0, j = 0;; i++, j++) {
    while (i < a.size && a.data[i] == '\r') i++;
    while (j < b.size && b.data[j] == '\r') j++;
    if (i == a.size || j == b.size) return i == a.size && j == b.size;
    if (a.data[i] != b.data[j]) return false;
  }
}

static bool has_text(ws_source_finder_t *finder, const char *path, ws_bytes_t text) {
  ws_writer_t contents = {0};
  bool is_left_out;
  size_t limit = 2 * text.size + strlen("\xef\xbb\xbf");
  ws_status_t status = ws_roots_read(finder->roots, path, limit, &contents, &is_left_out);
  bool is_same = !status && is_same_text(ws_writer_bytes(&contents), text);
  finder->bytes_read += contents.size;
  wasmscope_status_destroy(status);
  ws_writer_release(&contents);
  return is_same;
}

static bool ends_in_whole(const char *path, const char *end) {
  while (strncmp(end, "../", 3) == 0) end += 3;
  size_t size = strlen(path);
  if (size < strlen(end)) return false;
  const char *tail = path + size - strlen(end);
  return strcmp(tail, end) == 0 && (tail == path || *tail == '/' || tail[-1] == '/');
}

static bool has_room(const ws_source_finder_t *finder) {
  return finder->tries < TRY_LIMIT && finder->bytes_read < BYTES_READ_LIMIT;
}

// True if the text is the same.
static bool search(ws_source_finder_t *finder, const char *source, ws_bytes_t text,
                   bool trusts_name, ws_writer_t *path) {
  const char *const neighbours[] = {finder->map_path, "."};
  bool is_same = false;
  for (size_t i = 0; i < WS_COUNT_OF(neighbours) && !is_same; i++) {
    ws_nearby_t nearby;
    ws_nearby_start(neighbours[i], source, &nearby);
    while (!is_same && has_room(finder) && ws_nearby_next(&nearby)) {
      is_same = has_text(finder, nearby.found, text);
      if (!is_same && !(trusts_name && ends_in_whole(nearby.found, source))) continue;
      trusts_name = false;
      path->size = 0;
      ws_write_format(path, "%s", nearby.found);
    }
    finder->tries += nearby.tries;
  }
  return is_same;
}

ws_status_t ws_find_source(ws_source_finder_t *finder, ws_bytes_t source, ws_bytes_t text,
                           bool trusts_name, ws_writer_t *inout_path) {
  if (!text.size || source.size > WS_PATH_LIMIT || !has_room(finder) ||
      access(ws_writer_text(inout_path), F_OK) == 0) {
    return WS_OK;
  }
  WS_TRY(ws_roots_of_module(finder->module_path, &finder->roots));
  ws_writer_t stated = {0}, name = {0};
  ws_write_bytes(&stated, source);
  const char *in_library = ws_path_below("~lib", ws_writer_text(&stated));
  if (in_library) {
    // AssemblyScript's own library, or a package.
    ws_write_format(&name, "node_modules/assemblyscript/std/assembly%s", in_library);
    if (!search(finder, ws_writer_text(&name), text, false, inout_path)) {
      name.size = 0;
      ws_write_format(&name, "node_modules%s", in_library);
      search(finder, ws_writer_text(&name), text, false, inout_path);
    }
  } else {
    ws_write_with_slashes(&name, ws_writer_text(&stated));
    search(finder, ws_writer_text(&name), text, trusts_name, inout_path);
  }
  inout_path->failed |= stated.failed || name.failed;
  ws_writer_release(&stated);
  ws_writer_release(&name);
  return ws_writer_status(inout_path);
}
