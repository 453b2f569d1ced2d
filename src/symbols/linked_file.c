#include "symbols/linked_file.h"

#include <strings.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/reader.h"
#include "symbols/nearby.h"
#include "symbols/paths.h"
#include "symbols/roots.h"

enum { SHOWN_URL_LIMIT = 100 };

static ws_status_t read_within_roots(const char *module_path, const char *path,
                                     ws_writer_t *contents, bool *out_is_left_out) {
  *out_is_left_out = false;
  ws_roots_t *roots = NULL;
  ws_status_t status = ws_roots_of_module(module_path, &roots);
  if (!status) status = ws_roots_read(roots, path, WS_MODULE_SIZE_LIMIT, contents, out_is_left_out);
  ws_roots_destroy(roots);
  if (!*out_is_left_out) return status;
  wasmscope_status_destroy(status);
  return ws_error("%s: it is hidden or outside the project, and no copy lies beside the module",
                  path);
}

ws_status_t ws_read_for_module(const char *module_path, const char *path,
                               ws_writer_t *inout_contents) {
  bool is_left_out;
  return read_within_roots(module_path, path, inout_contents, &is_left_out);
}

static bool has_at(ws_bytes_t text, size_t at, const char *word) {
  return at <= text.size && text.size - at >= strlen(word) &&
         strncasecmp((const char *)text.data + at, word, strlen(word)) == 0;
}

static bool decode_base64(ws_writer_t *inout_text) {
  ws_writer_t bytes = {0};
  bool is_valid = ws_write_from_base64(&bytes, ws_writer_bytes(inout_text));
  ws_writer_release(inout_text);
  *inout_text = bytes;
  return is_valid;
}

static ws_status_t read_data(ws_bytes_t url, const char *module_path, ws_linked_file_t *file) {
  const uint8_t *comma = memchr(url.data, ',', url.size);
  if (!comma) return ws_error("%s: the data: URL of its debug data has no comma", module_path);
  size_t head = (size_t)(comma - url.data);
  ws_write_format(&file->path, "%s", module_path);
  ws_write_percent_decoded(&file->contents, (ws_bytes_t){comma + 1, url.size - head - 1});
  WS_TRY(ws_writer_status(&file->contents));
  if (has_at(url, head - strlen(";base64"), ";base64") && !decode_base64(&file->contents)) {
    return ws_error("%s: the data: URL of its debug data is not base 64", module_path);
  }
  WS_TRY(ws_writer_status(&file->contents));
  return ws_writer_status(&file->path);
}

typedef struct finder_t {
  const char *module_path;
  ws_linked_file_t *file;
  ws_status_t failure;  // The first, until a file is read.
  bool is_done;
} finder_t;

// Tries what `file->path` holds. What is gone or left out leaves room for another try.
static void try_path(finder_t *finder, bool must_exist) {
  ws_writer_t *path = &finder->file->path;
  if (strlen(ws_writer_text(path)) != path->size) return;
  bool exists = access(ws_writer_text(path), F_OK) == 0, is_left_out;
  if (must_exist && !exists) return;
  ws_status_t status = read_within_roots(finder->module_path, ws_writer_text(path),
                                         &finder->file->contents, &is_left_out);
  finder->is_done = !status || (exists && !is_left_out);
  if (finder->is_done || !finder->failure) {
    wasmscope_status_destroy(finder->failure);
    finder->failure = status;
  } else {
    wasmscope_status_destroy(status);
  }
}

static ws_writer_t *start_beside(finder_t *finder) {
  ws_writer_t *path = &finder->file->path;
  path->size = 0;
  ws_write_bytes(path, ws_path_folder(ws_bytes_of(finder->module_path)));
  return path;
}

// `stated` is the path within the URL.
static void try_paths(finder_t *finder, ws_bytes_t url, const char *stated) {
  // Some tools write a plain path, in which "?", "#" and "%" mean nothing.
  bool is_local = ws_path_append_url(start_beside(finder), url);
  if (is_local) try_path(finder, false);
  if (is_local && !finder->is_done) {
    ws_path_append(start_beside(finder), url);
    try_path(finder, true);
  }
  if (is_local && !finder->is_done && *stated) {
    ws_path_append(start_beside(finder), ws_bytes_of(stated));
    try_path(finder, true);
  }
  const char *name = stated + ws_path_folder(ws_bytes_of(stated)).size;
  if (finder->is_done || !*name) return;
  ws_write_format(start_beside(finder), "%s", name);
  try_path(finder, true);
  bool had_failure = finder->failure;
  ws_nearby_t nearby;
  ws_nearby_start(finder->module_path, stated, &nearby);
  while (!finder->is_done && ws_nearby_next(&nearby)) {
    finder->file->path.size = 0;
    ws_write_format(&finder->file->path, "%s", nearby.found);
    try_path(finder, true);
  }
  // What only has such a name, outside the roots, is not worth a word.
  if (finder->is_done || had_failure) return;
  wasmscope_status_destroy(finder->failure);
  finder->failure = WS_OK;
}

static ws_status_t find_file(ws_bytes_t url, const char *module_path, ws_linked_file_t *file) {
  finder_t finder = {.module_path = module_path, .file = file};
  ws_writer_t decoded = {0}, stated = {0};
  if (url.size <= WS_PATH_LIMIT) ws_path_append_url_path(&decoded, url);
  if (decoded.size && strlen(ws_writer_text(&decoded)) == decoded.size) {
    ws_write_with_slashes(&stated, ws_writer_text(&decoded));
    try_paths(&finder, url, ws_writer_text(&stated));
  }
  file->path.failed |= decoded.failed || stated.failed;
  ws_writer_release(&decoded);
  ws_writer_release(&stated);
  WS_TRY(ws_status_first(ws_writer_status(&file->path), finder.failure));
  if (finder.is_done) return WS_OK;
  if (url.size > SHOWN_URL_LIMIT) url.size = SHOWN_URL_LIMIT;
  return ws_error("%s: %.*s is not a local file, and no copy lies beside the module", module_path,
                  WS_BYTES_ARGUMENTS(url));
}

ws_status_t ws_linked_file_read(const ws_section_t *link, const char *module_path,
                                ws_linked_file_t *inout_file) {
  ws_reader_t reader = ws_reader_of(link->payload, link->offset, "link to debug data");
  ws_bytes_t url = ws_read_sized(&reader);
  if (url.size == 0) ws_reader_fail(&reader, "empty URL");
  if (reader.error) return ws_status_prefix(ws_reader_status(&reader), "%s", module_path);
  return has_at(url, 0, "data:") ? read_data(url, module_path, inout_file)
                                 : find_file(url, module_path, inout_file);
}

void ws_linked_file_release(ws_linked_file_t *file) {
  ws_writer_release(&file->path);
  ws_writer_release(&file->contents);
}

static bool differ(const ws_section_t *a, const ws_section_t *b) {
  return a && b && !ws_bytes_equal(a->payload, b->payload);
}

ws_status_t ws_check_same_build(const ws_module_t *module, const ws_module_t *debug) {
  if (differ(ws_module_custom_section(module, "build_id"),
             ws_module_custom_section(debug, "build_id"))) {
    return ws_error("its build ID is not the module's");
  }
  if (differ(ws_module_section(module, WS_SECTION_CODE),
             ws_module_section(debug, WS_SECTION_CODE))) {
    return ws_error("its code is not the module's");
  }
  return WS_OK;
}
