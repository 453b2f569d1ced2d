// Core modules name their imports and exports after the interfaces, as wit-component asks.
#include "instrument/component/hooks.h"

#include "instrument/dump/dump.h"
#include "wasm/edit/emit.h"

enum { FUNCTION_REFERENCE = 0x70 };

typedef struct hooker_t {
  const ws_module_t *module;
  ws_editor_t *editor;
  uint32_t call_hook;
} hooker_t;

static bool is_of_interface(ws_bytes_t name, const char *interface) {
  ws_bytes_t prefix = ws_bytes_of("cm32p2|");
  if (ws_bytes_start_with(name, prefix)) {
    name = (ws_bytes_t){name.data + prefix.size, name.size - prefix.size};
  }
  return ws_bytes_start_with(name, ws_bytes_of(interface));
}

static bool is_exit(const ws_module_t *module, uint32_t function) {
  return is_of_interface(ws_module_function_import(module, function)->module, "wasi:cli/exit@0.2");
}

static const ws_export_t *find_run(const ws_module_t *module) {
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    ws_bytes_t name = export->name;
    if (export->kind == WS_EXTERNAL_FUNCTION && is_of_interface(name, "wasi:cli/run@0.2") &&
        memcmp(name.data + name.size - strlen("run"), "run", strlen("run")) == 0) {
      return export;
    }
  }
  return NULL;
}

void ws_write_hook_table_type(ws_writer_t *output) {
  ws_write_byte(output, FUNCTION_REFERENCE);
  ws_write_byte(output, false);  // It has no maximum.
  ws_write_uleb(output, WS_HOOK_COUNT);
}

// `call_hook(slot)` does nothing in a start function, when the table is still empty.
static uint32_t add_call_hook(ws_editor_t *editor, uint32_t table) {
  enum { SLOT };
  uint32_t type = ws_editor_add_type(editor, "", "");
  ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
  EMIT(code, GET(SLOT), WITH(TABLE_GET, table), OP(REF_IS_NULL), WITH(BR_IF, 0));
  EMIT(code, GET(SLOT), WITH(CALL_INDIRECT, type), ws_write_uleb(code, table));
  return ws_editor_end_function(editor, WS_I32, "");
}

static uint32_t add_wrapper(const hooker_t *hooker, uint32_t function, bool is_run) {
  const ws_module_t *module = hooker->module;
  ws_writer_t *code = ws_editor_begin_function(hooker->editor, 0, 0);
  EMIT(code, I32(is_run ? WS_HOOK_START : WS_HOOK_END), CALL(hooker->call_hook));
  for (uint32_t i = 0; i < ws_module_function_type(module, function)->parameters.count; i++) {
    EMIT(code, GET(i));
  }
  EMIT(code, CALL(function));
  if (is_run) EMIT(code, I32(WS_HOOK_END), CALL(hooker->call_hook));
  return ws_editor_end_function_as(hooker->editor, module->function_types.items[function]);
}

static ws_status_t add_hooks(hooker_t *hooker, ws_hooks_t *hooks, ws_writer_t *output) {
  const ws_module_t *module = hooker->module;
  const ws_export_t *run = find_run(module);
  uint32_t exit_count = 0;
  for (uint32_t i = 0; i < module->imported_function_count; i++) exit_count += is_exit(module, i);
  if (!run && exit_count == 0) {
    ws_write_bytes(output, module->bytes);
    return WS_OK;
  }
  // One for each function of wasi:cli/exit, in each of its versions.
  enum { EXIT_LIMIT = 100 };
  if (exit_count > EXIT_LIMIT) return ws_error("it imports over %d ways to exit", EXIT_LIMIT);

  WS_TRY(ws_editor_create(module, (ws_notices_t){0}, &hooker->editor));
  ws_editor_t *editor = hooker->editor;
  ws_write_hook_table_type(ws_editor_add_entry(editor, WS_SECTION_TABLE));
  WS_TRY(ws_editor_export_as_free_name(editor, "__wasmscope_hooks", WS_EXTERNAL_TABLE,
                                       module->table_count, hooks->table_export));
  ws_editor_use_feature(editor, "reference-types");
  hooker->call_hook = add_call_hook(editor, module->table_count);
  for (uint32_t i = 0; i < module->imported_function_count; i++) {
    if (is_exit(module, i)) ws_editor_redirect_import(editor, i, add_wrapper(hooker, i, false));
  }
  if (run) ws_redirect_entry(module, editor, run, add_wrapper(hooker, run->index, true));
  hooks->has_run = run != NULL;
  return ws_editor_write_same_code(editor, output);
}

ws_status_t ws_add_hooks(ws_bytes_t bytes, ws_hooks_t *out_hooks, ws_writer_t *output) {
  *out_hooks = (ws_hooks_t){0};
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  hooker_t hooker = {.module = &module};
  ws_writer_t hooked = {0};
  ws_status_t status = add_hooks(&hooker, out_hooks, &hooked);
  ws_write_bytes(output, ws_writer_bytes(&hooked));
  status = ws_status_first(status, ws_writer_status(&hooked));
  ws_writer_release(&hooked);
  ws_editor_destroy(hooker.editor);
  ws_module_release(&module);
  return status;
}
