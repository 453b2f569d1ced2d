#include "symbols/core_binaries.h"

#include "base/text.h"
#include "wasm/component.h"

enum { NAME_LIMIT = 256 };

static bool is_usable(ws_bytes_t name) {
  return name.size > 0 && name.size <= NAME_LIMIT && !memchr(name.data, 0, name.size);
}

static bool is_taken(const char *name, ws_binary_t *const *earlier, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(earlier[i]->name, name) == 0) return true;
  }
  return false;
}

static ws_status_t give_name(ws_binary_t *const *siblings, size_t number, ws_bytes_t name) {
  ws_binary_t *binary = siblings[number];
  ws_writer_t *text = &binary->core_name;
  if (!is_usable(name)) name = ws_module_name(&binary->module);
  if (is_usable(name)) {
    ws_write_utf8(text, name);
  } else {
    ws_write_format(text, "%s#%zu", binary->name, number);
  }
  if (is_taken(ws_writer_text(text), siblings, number)) ws_write_format(text, "#%zu", number);
  binary->name = ws_writer_text(text);
  return ws_writer_status(text);
}

static ws_status_t add_binary(const char *path, const ws_core_module_t *core, size_t number,
                              ws_notices_t notices, ws_binary_list_t *list) {
  ws_writer_t file = {0};
  ws_binary_t *binary = NULL;
  WS_TRY(WS_RESERVE(list, list->count + 1));
  ws_write_bytes(&file, core->bytes);
  ws_status_t status = ws_binary_create(path, &file, notices, &binary);
  if (status) {
    ws_status_t placed = ws_error("%s (in the core module at offset 0x%x)",
                                  wasmscope_status_message(status), core->offset);
    wasmscope_status_destroy(status);
    return placed;
  }
  binary->component_offset = core->offset;
  list->items[list->count++] = binary;
  return give_name(list->items + list->count - 1 - number, number, core->name);
}

ws_status_t ws_add_core_binaries(const char *path, ws_bytes_t component, ws_notices_t notices,
                                 ws_binary_list_t *inout_list) {
  ws_core_modules_t modules;
  WS_TRY(ws_status_prefix(ws_component_read(component, &modules), "%s", path));
  ws_status_t status =
      modules.count ? WS_OK : ws_error("%s: the component holds no core module", path);
  for (size_t i = 0; !status && i < modules.count; i++) {
    status = add_binary(path, &modules.items[i], i, notices, inout_list);
  }
  WS_RELEASE(&modules);
  return status;
}

void ws_binary_list_release(ws_binary_list_t *list) {
  for (size_t i = 0; i < list->count; i++) ws_binary_destroy(list->items[i]);
  WS_RELEASE(list);
}
