#include "symbols/linked_file.h"

#include <unistd.h>

#include "base/file.h"
#include "base/reader.h"
#include "symbols/paths.h"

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

ws_status_t ws_linked_file_read(const ws_section_t *link, const char *module_path,
                                ws_linked_file_t *inout_file) {
  WS_TRY(locate(link, module_path, &inout_file->path));
  return ws_file_read_regular(ws_writer_text(&inout_file->path), WS_MODULE_SIZE_LIMIT,
                              &inout_file->contents);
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
