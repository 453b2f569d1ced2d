// Gathers the changes. write.c applies them.
#include <stdio.h>

#include "wasm/edit/emit.h"
#include "wasm/edit/state.h"
#include "wasm/entries.h"
#include "wasm/indices.h"

enum { MUTABLE = 1 };

ws_status_t ws_editor_create(const ws_module_t *module, ws_notices_t notices,
                             ws_editor_t **out_editor) {
  *out_editor = NULL;
  if (ws_module_custom_section(module, "linking")) {
    return ws_error(
        "this is a relocatable object (it has a 'linking' section), whose relocations would no "
        "longer fit; instrument the linked module, built without --emit-relocs");
  }
  ws_editor_t *editor = calloc(1, sizeof *editor);
  if (!editor) return ws_out_of_memory();
  editor->module = module;
  editor->notices = notices;
  *out_editor = editor;
  return WS_OK;
}

void ws_editor_destroy(ws_editor_t *editor) {
  if (!editor) return;
  wasmscope_status_destroy(ws_code_check_finish(&editor->code_check));
  for (size_t id = 0; id < WS_SECTION_ID_COUNT; id++) {
    ws_writer_release(&editor->sections[id].added);
    ws_writer_release(&editor->sections[id].replacement);
  }
  ws_writer_release(&editor->stores);
  ws_hints_release(&editor->hints);
  WS_RELEASE(&editor->dropped_names);
  WS_RELEASE(&editor->features);
  free(editor);
}

ws_writer_t *ws_editor_add_entry(ws_editor_t *editor, ws_section_id_t id) {
  editor->sections[id].added_count++;
  return &editor->sections[id].added;
}

static uint32_t next_index(const ws_editor_t *editor, ws_section_id_t id, size_t own_count) {
  return (uint32_t)own_count + editor->sections[id].added_count;
}

uint32_t ws_editor_add_type(ws_editor_t *editor, ws_bytes_t parameters, ws_bytes_t results) {
  uint32_t index = next_index(editor, WS_SECTION_TYPE, editor->module->types.count);
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_TYPE);
  ws_write_byte(entry, WS_TYPE_FUNCTION);
  ws_write_sized(entry, parameters);
  ws_write_sized(entry, results);
  return index;
}

uint32_t ws_editor_add_function(ws_editor_t *editor, uint32_t type, const ws_writer_t *body) {
  uint32_t index = next_index(editor, WS_SECTION_FUNCTION, editor->module->function_types.count);
  if (body->failed) editor->failed = true;
  ws_write_uleb(ws_editor_add_entry(editor, WS_SECTION_FUNCTION), type);
  ws_write_sized(ws_editor_add_entry(editor, WS_SECTION_CODE), ws_writer_bytes(body));
  return index;
}

static void emit_zero(ws_writer_t *code, ws_type_code_t type) {
  static const uint8_t zeros[WS_V128_SIZE];
  if (type == WS_TYPE_V128) {
    ws_emit(code, WS_OP_V128_CONST);
    ws_write_bytes(code, (ws_bytes_t){zeros, sizeof zeros});
  } else {
    ws_emit_indexed(code, type == WS_TYPE_I32 ? WS_OP_I32_CONST : WS_OP_I64_CONST, 0);
  }
}

uint32_t ws_editor_add_globals(ws_editor_t *editor, ws_type_code_t type, uint32_t count) {
  uint32_t first = next_index(editor, WS_SECTION_GLOBAL, editor->module->global_count);
  if (count == 0) return first;
  ws_writer_t *entries = ws_editor_add_entry(editor, WS_SECTION_GLOBAL);
  size_t start = entries->size;
  ws_write_byte(entries, (uint8_t)type);
  ws_write_byte(entries, MUTABLE);
  emit_zero(entries, type);
  ws_emit(entries, WS_OP_END);
  // There can be a million, so the rest are copies, twice as many each time.
  editor->sections[WS_SECTION_GLOBAL].added_count += count - 1;
  size_t left = (entries->size - start) * (count - 1);
  for (size_t size; left > 0 && ws_writer_reserve(entries, left); left -= size) {
    size = entries->size - start < left ? entries->size - start : left;
    ws_write_bytes(entries, (ws_bytes_t){entries->data + start, size});
  }
  return first;
}

uint32_t ws_editor_add_i32_global(ws_editor_t *editor, uint32_t value) {
  uint32_t index = next_index(editor, WS_SECTION_GLOBAL, editor->module->global_count);
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_GLOBAL);
  ws_write_byte(entry, WS_TYPE_I32);
  ws_write_byte(entry, MUTABLE);
  ws_emit_i32(entry, value);
  ws_emit(entry, WS_OP_END);
  return index;
}

ws_writer_t *ws_editor_add_numbered_import(ws_editor_t *editor, const char *from, uint32_t number,
                                           ws_external_t kind) {
  char name[sizeof "4294967295"];
  (void)snprintf(name, sizeof name, "%u", number);
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_IMPORT);
  ws_write_sized(entry, ws_bytes_of(from));
  ws_write_sized(entry, ws_bytes_of(name));
  ws_write_byte(entry, (uint8_t)kind);
  return entry;
}

static void import_memory(ws_editor_t *editor, ws_limits_t limits) {
  ws_write_limits(
      ws_editor_add_numbered_import(editor, editor->imported_memories.from,
                                    editor->imported_memories.count++, WS_EXTERNAL_MEMORY),
      limits);
}

void ws_editor_import_memories(ws_editor_t *editor, const char *from, ws_writer_t *data) {
  const ws_module_t *module = editor->module;
  editor->imported_memories.from = from;
  editor->imported_memories.next_index = (uint32_t)module->memories.count;
  editor->imported_memories.data = data;
  for (size_t i = 0; i < module->memories.count; i++) {
    const ws_memory_t *memory = &module->memories.items[i];
    if (!memory->is_imported) import_memory(editor, memory->limits);
  }
  ws_editor_replace_section(editor, WS_SECTION_MEMORY, (ws_bytes_t){0});
}

uint32_t ws_editor_add_memory(ws_editor_t *editor, ws_limits_t limits) {
  if (editor->imported_memories.from) {
    // The host's memory may be larger.
    limits.has_maximum = false;
    import_memory(editor, limits);
    return editor->imported_memories.next_index++;
  }
  uint32_t index = next_index(editor, WS_SECTION_MEMORY, editor->module->memories.count);
  ws_write_limits(ws_editor_add_entry(editor, WS_SECTION_MEMORY), limits);
  return index;
}

static void add_stores(ws_writer_t *code, uint32_t memory, uint32_t address, ws_bytes_t bytes) {
  for (uint32_t i = 0; i < bytes.size; i++) {
    ws_emit_i32(code, address + i);
    ws_emit_i32(code, bytes.data[i]);
    ws_emit_access(code, WS_OP_I32_STORE8, memory, 0);
  }
}

void ws_add_storing_start(ws_editor_t *editor) {
  if (editor->stores.failed) editor->failed = true;
  if (editor->stores.size == 0) return;
  ws_writer_t code = {0};
  ws_write_uleb(&code, 0);  // No locals.
  ws_write_bytes(&code, ws_writer_bytes(&editor->stores));
  ws_section_edit_t *start = &editor->sections[WS_SECTION_START];
  // The section is nothing but a function's index.
  if (start->is_replaced && start->replacement.size > 0) {
    ws_emit(&code, WS_OP_CALL);
    ws_write_bytes(&code, ws_writer_bytes(&start->replacement));
  } else if (!start->is_replaced && editor->module->start_function != WS_NONE) {
    ws_emit_indexed(&code, WS_OP_CALL, editor->module->start_function);
  }
  ws_emit(&code, WS_OP_END);
  uint32_t type = ws_editor_add_type(editor, (ws_bytes_t){0}, (ws_bytes_t){0});
  ws_editor_replace_section(editor, WS_SECTION_START, (ws_bytes_t){0});
  ws_write_uleb(&start->replacement, ws_editor_add_function(editor, type, &code));
  ws_writer_release(&code);
}

void ws_editor_add_data(ws_editor_t *editor, uint32_t memory, uint32_t address, ws_bytes_t bytes) {
  ws_writer_t *for_host = editor->imported_memories.data;
  if (for_host && memory >= editor->module->memories.count) {
    ws_write_fixed(for_host, address, sizeof address);
    ws_write_fixed(for_host, bytes.size, sizeof address);
    ws_write_bytes(for_host, bytes);
    return;
  }
  // Go's linker fills a large module up to exactly this limit.
  uint64_t own_count = ws_index_spaces_of(editor->module).sizes[WS_INDEX_SEGMENT];
  if (own_count + editor->sections[WS_SECTION_DATA].added_count >= WS_SEGMENT_LIMIT) {
    add_stores(&editor->stores, memory, address, bytes);
    return;
  }
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_DATA);
  ws_write_byte(entry, memory ? WS_DATA_IN_GIVEN_MEMORY : WS_DATA_IN_FIRST_MEMORY);
  if (memory) ws_write_uleb(entry, memory);
  ws_emit_i32(entry, address);
  ws_emit(entry, WS_OP_END);
  ws_write_sized(entry, bytes);
  // That section is nothing but a count, so its entries are empty.
  if (ws_module_section(editor->module, WS_SECTION_DATA_COUNT)) {
    ws_editor_add_entry(editor, WS_SECTION_DATA_COUNT);
  }
}

void ws_editor_add_export(ws_editor_t *editor, const char *name, ws_external_t kind,
                          uint32_t index) {
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_EXPORT);
  ws_write_sized(entry, ws_bytes_of(name));
  ws_write_byte(entry, (uint8_t)kind);
  ws_write_uleb(entry, index);
}

void ws_editor_replace_section(ws_editor_t *editor, ws_section_id_t id, ws_bytes_t payload) {
  ws_section_edit_t *edit = &editor->sections[id];
  edit->is_replaced = true;
  edit->replacement.size = 0;
  ws_write_bytes(&edit->replacement, payload);
}

void ws_editor_add_custom_section(ws_editor_t *editor, const char *name, ws_bytes_t payload) {
  ws_write_custom_section(&editor->sections[WS_SECTION_CUSTOM].added, ws_bytes_of(name), payload);
}

void ws_editor_drop_custom_section(ws_editor_t *editor, const char *name) {
  ws_status_t status = WS_PUSH(&editor->dropped_names, name);
  if (status) editor->failed = true;
}

void ws_editor_replace_custom_section(ws_editor_t *editor, const ws_section_t *section,
                                      ws_bytes_t payload) {
  editor->replaced_custom_section = section;
  ws_write_custom_section(&editor->sections[WS_SECTION_CUSTOM].replacement, section->name, payload);
}

void ws_editor_use_feature(ws_editor_t *editor, const char *name) {
  for (size_t i = 0; i < editor->features.count; i++) {
    if (strcmp(editor->features.items[i], name) == 0) return;
  }
  ws_status_t status = WS_PUSH(&editor->features, name);
  if (status) editor->failed = true;
}

void ws_editor_move_functions(ws_editor_t *editor, uint32_t added_import_count) {
  editor->hints.added_import_count = added_import_count;
}

void ws_editor_allow_threads(ws_editor_t *editor) {
  editor->writes_in_threads = true;
}

void ws_editor_check_code_aside(ws_editor_t *editor) {
  editor->code_is_checked = true;
  ws_code_check_start(editor->module, &editor->code_check);
}

void ws_editor_skip_code_check(ws_editor_t *editor) {
  editor->code_is_checked = true;
}

ws_status_t ws_free_export_name(const ws_module_t *module, const char *wanted, char *out_name,
                                size_t name_size) {
  // Each try reads all exports, so there must be few of them.
  enum { TRY_LIMIT = 100 };
  (void)snprintf(out_name, name_size, "%s", wanted);
  for (int suffix = 1; ws_module_export(module, out_name); suffix++) {
    if (suffix == TRY_LIMIT) {
      return ws_error("the export names '%s' to '%s' are all taken", wanted, out_name);
    }
    (void)snprintf(out_name, name_size, "%s_%d", wanted, suffix);
  }
  return WS_OK;
}
