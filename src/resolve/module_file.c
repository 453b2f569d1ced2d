#include "resolve/module_file.h"

#include "base/os/gzip.h"
#include "wasm/header.h"

ws_status_t ws_read_named_module(ws_roots_t *roots, const char *path, ws_notices_t notices,
                                 ws_binary_list_t *list) {
  WS_TRY(WS_RESERVE(list, 1));
  ws_writer_t file = {0};
  bool is_left_out;
  ws_status_t status = ws_roots_read(roots, path, WS_MODULE_SIZE_LIMIT, &file, &is_left_out);
  if (!status) status = ws_expand_if_gzip(path, WS_MODULE_SIZE_LIMIT, ws_may_be_wasm, &file);
  if (!status && ws_is_component(ws_writer_bytes(&file))) {
    status = ws_add_core_binaries(path, ws_writer_bytes(&file), notices, list);
  } else if (!status) {
    status = ws_binary_create(path, &file, notices, list->items);
    list->count = !status;
  }
  wasmscope_status_destroy(status);
  ws_writer_release(&file);
  return WS_OK;
}
