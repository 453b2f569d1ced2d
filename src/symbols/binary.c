#include "symbols/binary.h"

#include "wasm/split_hash.h"

static ws_status_t read_binary(ws_binary_t *binary, const char *path, ws_notices_t notices) {
  binary->path = strdup(path);
  if (!binary->path) return ws_out_of_memory();
  const char *slash = strrchr(binary->path, '/');
  binary->name = slash ? slash + 1 : binary->path;

  WS_TRY(ws_writer_status(&binary->file));
  ws_bytes_t bytes = ws_writer_bytes(&binary->file);
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  binary->module = module;

  binary->hash = ws_hash(bytes.data, bytes.size);
  binary->code_hash = ws_module_code_hash(&binary->module);
  return ws_symbols_create(&binary->module, binary->path, notices, &binary->symbols);
}

ws_status_t ws_binary_create(const char *path, ws_writer_t *inout_file, ws_notices_t notices,
                             ws_binary_t **out_binary) {
  *out_binary = NULL;
  ws_binary_t *binary = calloc(1, sizeof *binary);
  if (!binary) {
    ws_writer_release(inout_file);
    return ws_out_of_memory();
  }
  binary->file = *inout_file;
  *inout_file = (ws_writer_t){0};
  ws_status_t status = read_binary(binary, path, notices);
  if (status) {
    status = ws_status_prefix(status, "%s", path);
    ws_binary_destroy(binary);
    return status;
  }
  *out_binary = binary;
  return WS_OK;
}

uint64_t ws_binary_split_hash(ws_binary_t *binary) {
  if (!binary->split_hash) binary->split_hash = ws_split_hash(ws_binary_as_saved(binary));
  return binary->split_hash;
}

void ws_binary_destroy(ws_binary_t *binary) {
  if (!binary) return;
  ws_symbols_destroy(binary->symbols);
  ws_module_release(&binary->module);
  ws_writer_release(&binary->file);
  ws_writer_release(&binary->text);
  ws_writer_release(&binary->core_name);
  free(binary->path);
  free(binary);
}
