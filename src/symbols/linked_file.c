#include "symbols/linked_file.h"

#include <unistd.h>

#include "base/reader.h"
#include "symbols/paths.h"
#include "symbols/roots.h"

enum { SHOWN_URL_LIMIT = 100 };

static ws_bytes_t last_component(ws_bytes_t url) {
  const uint8_t *query = memchr(url.data, '?', url.size);
  if (query) url.size = (size_t)(query - url.data);
  size_t folder = ws_path_folder(url).size;
  return (ws_bytes_t){url.data + folder, url.size - folder};
}

static ws_status_t locate(const ws_section_t *link, const char *module_path, ws_writer_t *path) {
  ws_reader_t reader = ws_reader_of(link->payload, link->offset, "link to debug data");
  ws_bytes_t url = ws_read_sized(&reader);
  if (url.size == 0) ws_reader_fail(&reader, "empty URL");
  if (reader.error) return ws_status_prefix(ws_reader_status(&reader), "%s", module_path);

  ws_write_bytes(path, ws_path_folder(ws_bytes_of(module_path)));
  bool found = url.size <= WS_PATH_LIMIT;
  if (found && !ws_path_append_url(path, url)) {
    ws_bytes_t name = last_component(url);
    found = name.size && ws_path_append_url(path, name) && access(ws_writer_text(path), F_OK) == 0;
  }
  if (found && strlen(ws_writer_text(path)) == path->size) return ws_writer_status(path);
  WS_TRY(ws_writer_status(path));
  if (url.size > SHOWN_URL_LIMIT) url.size = SHOWN_URL_LIMIT;
  return ws_error("%s: %.*s is not a local file, and no copy lies beside the module", module_path,
                  WS_BYTES_ARGUMENTS(url));
}

static ws_status_t read_within_roots(const char *module_path, const char *path,
                                     ws_writer_t *contents, bool *out_is_left_out) {
  *out_is_left_out = false;
  ws_roots_t *roots;
  WS_TRY(ws_roots_create(&roots));
  ws_status_t status = ws_roots_add_module(roots, module_path);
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

// False, with no change, if there is no such file.
static bool move_beside(const char *module_path, ws_writer_t *path) {
  ws_writer_t beside = {0};
  ws_write_bytes(&beside, ws_path_folder(ws_bytes_of(module_path)));
  ws_write_format(&beside, "%s", ws_writer_text(path) + ws_path_folder(ws_writer_bytes(path)).size);
  bool exists = access(ws_writer_text(&beside), F_OK) == 0;
  ws_writer_release(exists ? path : &beside);
  if (exists) *path = beside;
  return exists;
}

ws_status_t ws_linked_file_read(const ws_section_t *link, const char *module_path,
                                ws_linked_file_t *inout_file) {
  WS_TRY(locate(link, module_path, &inout_file->path));
  bool is_left_out;
  ws_status_t status = read_within_roots(module_path, ws_writer_text(&inout_file->path),
                                         &inout_file->contents, &is_left_out);
  if (!is_left_out || !move_beside(module_path, &inout_file->path)) return status;
  wasmscope_status_destroy(status);
  return ws_read_for_module(module_path, ws_writer_text(&inout_file->path), &inout_file->contents);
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
