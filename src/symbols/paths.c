#include "symbols/paths.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static bool is_windows_absolute(ws_bytes_t path) {
  if (ws_bytes_start_with(path, ws_bytes_of("\\\\"))) return true;
  return path.size > 2 && isalpha(path.data[0]) && path.data[1] == ':' &&
         (path.data[2] == '/' || path.data[2] == '\\');
}

static void append_component(ws_writer_t *path, ws_bytes_t component) {
  if (component.size == 0 || ws_bytes_are(component, ".")) return;
  if (path->size > 0 && path->data[path->size - 1] != '/') ws_write_byte(path, '/');
  ws_write_bytes(path, component);
}

void ws_path_append(ws_writer_t *inout_path, ws_bytes_t part) {
  if (part.size == 0) return;
  if (part.data[0] == '/' || ws_is_url(part) || is_windows_absolute(part)) inout_path->size = 0;
  // Compilers name their own libraries by URL, as in wasisdk://v22.0/src.
  if (ws_is_url(part)) {
    ws_write_bytes(inout_path, part);
    return;
  }
  if (part.data[0] == '/') ws_write_byte(inout_path, '/');
  for (size_t start = 0, at = 0; at <= part.size; at++) {
    if (at < part.size && part.data[at] != '/') continue;
    append_component(inout_path, (ws_bytes_t){part.data + start, at - start});
    start = at + 1;
  }
}

bool ws_is_url(ws_bytes_t text) {
  size_t at = 0;
  while (at < text.size &&
         (isalnum(text.data[at]) || text.data[at] == '+' || text.data[at] == '-')) {
    at++;
  }
  return at > 1 && at + 1 < text.size && text.data[at] == ':' && text.data[at + 1] == '/';
}

static void write_decoded(ws_writer_t *writer, ws_bytes_t url) {
  for (size_t at = 0; at < url.size; at++) {
    const uint8_t *here = url.data + at;
    if (here[0] == '%' && at + 2 < url.size && isxdigit(here[1]) && isxdigit(here[2])) {
      char digits[] = {(char)here[1], (char)here[2], '\0'};
      ws_write_byte(writer, (uint8_t)strtoul(digits, NULL, 16));
      at += 2;
    } else {
      ws_write_byte(writer, here[0]);
    }
  }
}

static bool skip_prefix(ws_bytes_t *url, const char *prefix) {
  size_t size = strlen(prefix);
  if (url->size < size || strncasecmp((const char *)url->data, prefix, size) != 0) return false;
  *url = (ws_bytes_t){url->data + size, url->size - size};
  return true;
}

bool ws_path_append_url(ws_writer_t *inout_path, ws_bytes_t url) {
  if (skip_prefix(&url, "file://localhost/") || skip_prefix(&url, "file:///")) {
    url = (ws_bytes_t){url.data - 1, url.size + 1};
  } else if (!skip_prefix(&url, "file:") && (ws_is_url(url) || skip_prefix(&url, "data:"))) {
    return false;
  }
  if (skip_prefix(&url, "//")) return false;
  ws_writer_t decoded = {0};
  write_decoded(&decoded, url);
  ws_path_append(inout_path, ws_writer_bytes(&decoded));
  inout_path->failed |= decoded.failed;
  ws_writer_release(&decoded);
  return true;
}

ws_bytes_t ws_path_folder(ws_bytes_t path) {
  while (path.size > 0 && path.data[path.size - 1] != '/') path.size--;
  return path;
}

const char *ws_path_below(const char *folder, const char *path) {
  size_t size = strlen(folder);
  bool is_below = strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
  return is_below ? path + size : NULL;
}

bool ws_is_library_path(const char *path) {
  static const char *const starts[] = {"/rustc/",       "/rust/deps/", "/cargo/registry/",
                                       "/usr/include/", "/emsdk/",     "wasisdk:"};
  static const char *const parts[] = {"/lib/rustlib/",
                                      "/.cargo/registry/",
                                      "/.cargo/git/",
                                      "/registry/src/index.crates.io-",
                                      "libc-top-half/",
                                      "libc-bottom-half/",
                                      "dlmalloc/src/",
                                      "/compiler-rt/lib/",
                                      "/include/c++/",
                                      "/wasi-sysroot/",
                                      "/emscripten/system/",
                                      "/emscripten/cache/",
                                      "/cache/sysroot/",
                                      "system/lib/libc",
                                      "/.rustup/",
                                      "/pkg/mod/",
                                      "/.conan2/"};
  for (size_t i = 0; i < WS_COUNT_OF(starts); i++) {
    if (strncmp(path, starts[i], strlen(starts[i])) == 0) return true;
  }
  for (size_t i = 0; i < WS_COUNT_OF(parts); i++) {
    if (strstr(path, parts[i])) return true;
  }
  return false;
}
