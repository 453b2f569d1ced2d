#include "symbols/paths.h"

#include <ctype.h>
#include <stdio.h>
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

void ws_write_percent_decoded(ws_writer_t *writer, ws_bytes_t text) {
  for (size_t at = 0; at < text.size; at++) {
    const uint8_t *here = text.data + at;
    if (here[0] == '%' && at + 2 < text.size && isxdigit(here[1]) && isxdigit(here[2])) {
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

static void append_decoded(ws_writer_t *path, ws_bytes_t url) {
  ws_writer_t decoded = {0};
  ws_write_percent_decoded(&decoded, url);
  ws_path_append(path, ws_writer_bytes(&decoded));
  path->failed |= decoded.failed;
  ws_writer_release(&decoded);
}

bool ws_path_append_url(ws_writer_t *inout_path, ws_bytes_t url) {
  if (skip_prefix(&url, "file://localhost/") || skip_prefix(&url, "file:///")) {
    url = (ws_bytes_t){url.data - 1, url.size + 1};
  } else if (!skip_prefix(&url, "file:") && (ws_is_url(url) || skip_prefix(&url, "data:"))) {
    return false;
  }
  if (skip_prefix(&url, "//")) return false;
  append_decoded(inout_path, url);
  return true;
}

static ws_bytes_t from_first(ws_bytes_t text, uint8_t wanted) {
  while (text.size && *text.data != wanted) text = (ws_bytes_t){text.data + 1, text.size - 1};
  return text;
}

void ws_path_append_url_path(ws_writer_t *inout_path, ws_bytes_t url) {
  url.size -= from_first(url, '#').size;
  url.size -= from_first(url, '?').size;
  if (ws_is_url(url)) url = from_first(url, '/');
  if (skip_prefix(&url, "//")) url = from_first(url, '/');
  skip_prefix(&url, "file:");
  append_decoded(inout_path, url);
}

bool ws_is_from_windows(const char *path) {
  return strchr(path, '\\') || is_windows_absolute(ws_bytes_of(path + (path[0] == '/')));
}

// Of the part that ".." cannot leave: a scheme or a drive, and slashes.
static size_t root_size(ws_bytes_t path) {
  size_t size = 0;
  if (ws_is_url(path) || is_windows_absolute(path))
    size = path.size - from_first(path, ':').size + 1;
  while (size < path.size && path.data[size] == '/') size++;
  return size;
}

void ws_write_with_slashes(ws_writer_t *writer, const char *path) {
  ws_bytes_t rest = ws_bytes_of(path);
  // A long path of Windows, and what is left of file:///C:/.
  if (!skip_prefix(&rest, "\\\\?\\") && path[0] == '/' &&
      is_windows_absolute(ws_bytes_of(path + 1)))
    skip_prefix(&rest, "/");
  const char *at = (const char *)rest.data;
  if (skip_prefix(&rest, "\\\\")) {
    ws_write_format(writer, "//");
  } else if (is_windows_absolute(rest)) {
    ws_write_format(writer, "%c:/", toupper(*rest.data));
    at += strlen("C:");
  } else if (ws_is_url(rest)) {
    ws_write_bytes(writer, (ws_bytes_t){rest.data, root_size(rest)});
    at += root_size(rest);
  } else if (*at == '/' || *at == '\\') {
    ws_write_byte(writer, '/');
  }
  for (size_t start = writer->size, size; *at; at += size + (at[size] != '\0')) {
    size = strcspn(at, "/\\");
    if (size == 0 || (size == 1 && *at == '.')) continue;
    if (writer->size > start) ws_write_byte(writer, '/');
    ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)at, size});
  }
}

void ws_path_drop_parents(ws_writer_t *inout_path) {
  uint8_t *data = inout_path->data;
  size_t root = root_size(ws_writer_bytes(inout_path)), end = root, names = 0;
  for (size_t at = root, size; at < inout_path->size; at += size + 1) {
    ws_bytes_t rest = {data + at, inout_path->size - at};
    size = rest.size - from_first(rest, '/').size;
    bool is_parent = ws_bytes_are((ws_bytes_t){rest.data, size}, "..");
    if (is_parent && names) {
      names--;
      while (end > root && data[--end] != '/') continue;
      continue;
    }
    names += !is_parent;
    if (end > root) data[end++] = '/';
    memmove(data + end, rest.data, size);
    end += size;
  }
  inout_path->size = end;
}

const char *ws_path_in_workspace(const char *path) {
  // The workspace's name follows each of these.
  static const char *const views[] = {"/execroot/", "/bazel-working-directory/",
                                      "/bazel-execroot/"};
  const char *rest = ws_path_below("/proc/self/cwd", path);
  for (size_t i = 0; !rest && i < WS_COUNT_OF(views); i++) {
    const char *view = strstr(path, views[i]);
    if (view) rest = strchr(view + strlen(views[i]), '/');
  }
  return rest && rest[0] && rest[1] ? rest + 1 : NULL;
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

static bool is_library_path(const char *path) {
  static const char *const starts[] = {
      "/rustc/", "/rust/deps/", "/cargo/registry/", "/usr/include/",
      "/emsdk/", "wasisdk:",    "org-dartlang-sdk:"};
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

bool ws_is_library_path(const char *path) {
  if (!strchr(path, '\\')) return is_library_path(path);
  char copy[WS_PATH_LIMIT];
  (void)snprintf(copy, sizeof copy, "%s", path);
  for (char *at = copy; (at = strchr(at, '\\'));) *at = '/';
  return is_library_path(copy);
}

bool ws_is_vendor_folder(ws_bytes_t name) {
  static const char *const folders[] = {
      "3rdparty",        "_deps",         "deps",        "emsdk",       "extern",      "external",
      "node_modules",    "site-packages", "subprojects", "third-party", "third_party", "thirdparty",
      "vcpkg_installed", "vendor",        "vendored",    "~lib"};
  for (size_t i = 0; i < WS_COUNT_OF(folders); i++) {
    if (ws_bytes_are(name, folders[i])) return true;
  }
  return false;
}
