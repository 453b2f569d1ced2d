// Gathers the changes. write.c applies them.
#include <stdio.h>

#include "base/os/output.h"
#include "wasm/batches.h"
#include "wasm/check/indices.h"
#include "wasm/edit/emit.h"
#include "wasm/edit/state.h"
#include "wasm/entries.h"

enum { MUTABLE = 1, NUMBER_SIZE = sizeof "4294967295" };

static ws_status_t check_sections(void *context) {
  const ws_editor_t *editor = context;
  return ws_check_section_indices(editor->module);
}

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
  editor->kept_names = ~(1U << WS_SUBSECTION_LABELS);
  for (size_t i = 0; i < module->imports.count; i++) {
    editor->own_imports[module->imports.items[i].kind]++;
  }
  editor->section_checker = (ws_aside_t){.work = check_sections, .context = editor};
  ws_aside_start(&editor->section_checker, ws_batch_thread_count(module) > 1);
  *out_editor = editor;
  return WS_OK;
}

void ws_editor_destroy(ws_editor_t *editor) {
  if (!editor) return;
  wasmscope_status_destroy(ws_aside_finish(&editor->section_checker));
  wasmscope_status_destroy(ws_aside_finish(&editor->checker));
  for (size_t id = 0; id < WS_SECTION_ID_COUNT; id++) {
    ws_writer_release(&editor->sections[id].added);
    ws_writer_release(&editor->sections[id].replacement);
  }
  ws_writer_release(&editor->stores);
  ws_hints_release(&editor->hints);
  WS_RELEASE(&editor->rare_ifs);
  ws_writer_release(&editor->function);
  WS_RELEASE(&editor->import_targets);
  WS_RELEASE(&editor->features);
  free(editor);
}

ws_writer_t *ws_editor_add_entry(ws_editor_t *editor, ws_section_id_t id) {
  editor->sections[id].added_count++;
  return &editor->sections[id].added;
}

static uint32_t next_global(const ws_editor_t *editor) {
  return editor->module->global_count + editor->added_imports[WS_EXTERNAL_GLOBAL] +
         editor->sections[WS_SECTION_GLOBAL].added_count;
}

uint32_t ws_editor_add_type(ws_editor_t *editor, const char *parameters, const char *results) {
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_TYPE);
  ws_write_byte(entry, WS_TYPE_FUNCTION);
  ws_write_sized(entry, ws_bytes_of(parameters));
  ws_write_sized(entry, ws_bytes_of(results));
  return (uint32_t)editor->module->types.count + editor->sections[WS_SECTION_TYPE].added_count - 1;
}

static void declare_locals(ws_writer_t *code, uint32_t count, ws_type_code_t type) {
  if (count == 0) return;
  ws_write_uleb(code, count);
  ws_write_byte(code, (uint8_t)type);
}

ws_writer_t *ws_editor_begin_function(ws_editor_t *editor, uint32_t i32_count, uint32_t i64_count) {
  ws_writer_t *code = &editor->function;
  code->size = 0;
  ws_write_byte(code, (uint8_t)((i32_count > 0) + (i64_count > 0)));
  declare_locals(code, i32_count, WS_TYPE_I32);
  declare_locals(code, i64_count, WS_TYPE_I64);
  return code;
}

uint32_t ws_editor_end_function_as(ws_editor_t *editor, uint32_t type) {
  ws_emit(&editor->function, WS_OP_END);
  editor->failed |= editor->function.failed;
  ws_write_uleb(ws_editor_add_entry(editor, WS_SECTION_FUNCTION), type);
  ws_write_sized(ws_editor_add_entry(editor, WS_SECTION_CODE), ws_writer_bytes(&editor->function));
  return ws_last_function(editor);
}

uint32_t ws_editor_end_function(ws_editor_t *editor, const char *parameters, const char *results) {
  return ws_editor_end_function_as(editor, ws_editor_add_type(editor, parameters, results));
}

uint32_t ws_editor_add_late_functions(ws_editor_t *editor, uint32_t type, uint32_t count,
                                      ws_late_writer_t *write, const void *context) {
  editor->late.write = write;
  editor->late.context = context;
  editor->late.first = ws_last_function(editor) + 1;
  editor->late.count = count;
  editor->late.position = editor->sections[WS_SECTION_CODE].added.size;
  editor->sections[WS_SECTION_CODE].added_count += count;
  for (uint32_t i = 0; i < count; i++) {
    ws_write_uleb(ws_editor_add_entry(editor, WS_SECTION_FUNCTION), type);
  }
  return editor->late.first;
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
  uint32_t first = next_global(editor);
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
  uint32_t index = next_global(editor);
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_GLOBAL);
  ws_write_byte(entry, WS_TYPE_I32);
  ws_write_byte(entry, MUTABLE);
  EMIT(entry, I32(value), OP(END));
  return index;
}

static ws_writer_t *add_import_entry(ws_editor_t *editor, const char *from, const char *name,
                                     ws_external_t kind) {
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_IMPORT);
  ws_write_sized(entry, ws_bytes_of(from));
  ws_write_sized(entry, ws_bytes_of(name));
  ws_write_byte(entry, (uint8_t)kind);
  return entry;
}

uint32_t ws_editor_add_import(ws_editor_t *editor, const char *from, const char *name,
                              ws_external_t kind, ws_writer_t **out_type) {
  *out_type = add_import_entry(editor, from, name, kind);
  // Most instructions name a memory, so they are left alone unless one has moved.
  if (kind != WS_EXTERNAL_MEMORY || editor->own_imports[kind] < editor->module->memories.count) {
    editor->renumbered_kinds |= 1U << kind;
  }
  return editor->own_imports[kind] + editor->added_imports[kind]++;
}

uint32_t ws_editor_import_globals(ws_editor_t *editor, const char *from, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    char name[NUMBER_SIZE];
    (void)snprintf(name, sizeof name, "%u", i);
    ws_writer_t *type = NULL;
    ws_editor_add_import(editor, from, name, WS_EXTERNAL_GLOBAL, &type);
    ws_write_byte(type, WS_TYPE_I64);
    ws_write_byte(type, MUTABLE);
  }
  return editor->own_imports[WS_EXTERNAL_GLOBAL];
}

// It takes the place of a definition, so no index moves.
static void import_memory(ws_editor_t *editor, ws_limits_t limits) {
  char name[NUMBER_SIZE];
  (void)snprintf(name, sizeof name, "%u", editor->imported_memories.count++);
  ws_write_limits(
      add_import_entry(editor, editor->imported_memories.from, name, WS_EXTERNAL_MEMORY), limits);
}

void ws_editor_import_memories(ws_editor_t *editor, const char *from, ws_writer_t *data) {
  const ws_module_t *module = editor->module;
  editor->imported_memories.from = from;
  editor->imported_memories.data = data;
  for (size_t i = 0; i < module->memories.count; i++) {
    const ws_memory_t *memory = &module->memories.items[i];
    if (!memory->is_imported) import_memory(editor, memory->limits);
  }
  ws_editor_replace_section(editor, WS_SECTION_MEMORY);
}

uint32_t ws_editor_add_memory(ws_editor_t *editor, ws_limits_t limits) {
  if (editor->imported_memories.from) {
    // The host's memory may be larger.
    limits.has_maximum = false;
    import_memory(editor, limits);
    return editor->own_imports[WS_EXTERNAL_MEMORY] + editor->imported_memories.count - 1;
  }
  ws_write_limits(ws_editor_add_entry(editor, WS_SECTION_MEMORY), limits);
  return (uint32_t)editor->module->memories.count + editor->added_imports[WS_EXTERNAL_MEMORY] +
         editor->sections[WS_SECTION_MEMORY].added_count - 1;
}

void ws_add_storing_start(ws_editor_t *editor) {
  editor->failed |= editor->stores.failed;
  if (editor->stores.size == 0) return;
  ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
  ws_write_bytes(code, ws_writer_bytes(&editor->stores));
  // The section is nothing but a function's index.
  ws_bytes_t start = ws_current_payload(editor, WS_SECTION_START);
  if (start.size > 0) EMIT(code, OP(CALL), ws_write_bytes(code, start));
  ws_write_uleb(ws_editor_replace_section(editor, WS_SECTION_START),
                ws_editor_end_function(editor, "", ""));
}

void ws_write_host_data(ws_writer_t *data, uint32_t address, ws_bytes_t bytes) {
  ws_write_fixed(data, address, sizeof address);
  ws_write_fixed(data, bytes.size, sizeof address);
  ws_write_bytes(data, bytes);
}

void ws_editor_add_data(ws_editor_t *editor, uint32_t memory, uint32_t address, ws_bytes_t bytes) {
  ws_writer_t *for_host = editor->imported_memories.data;
  if (for_host && memory >= editor->module->memories.count) {
    ws_write_host_data(for_host, address, bytes);
    return;
  }
  // Go's linker fills a large module up to exactly this limit.
  uint64_t own_count = ws_index_spaces_of(editor->module).sizes[WS_INDEX_SEGMENT];
  if (own_count + editor->sections[WS_SECTION_DATA].added_count >= WS_SEGMENT_LIMIT) {
    ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
    uint32_t at = 0;
    for (; bytes.size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
      EMIT(&editor->stores, I32(address + at), I64(ws_read_fixed(&reader, sizeof(uint64_t))));
      EMIT(&editor->stores, ACCESS(I64_STORE, memory, 0));
    }
    for (; at < bytes.size; at++) {
      EMIT(&editor->stores, I32(address + at), I32(bytes.data[at]), ACCESS(I32_STORE8, memory, 0));
    }
    return;
  }
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_DATA);
  ws_write_byte(entry, memory ? WS_DATA_IN_GIVEN_MEMORY : WS_DATA_IN_FIRST_MEMORY);
  if (memory) ws_write_uleb(entry, memory);
  EMIT(entry, I32(address), OP(END));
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

ws_writer_t *ws_editor_replace_section(ws_editor_t *editor, ws_section_id_t id) {
  editor->sections[id].is_replaced = true;
  editor->sections[id].replacement.size = 0;
  return &editor->sections[id].replacement;
}

void ws_editor_add_custom_section(ws_editor_t *editor, const char *name, ws_bytes_t payload) {
  ws_writer_t *added = &editor->sections[WS_SECTION_CUSTOM].added;
  size_t start = ws_begin_custom_section(added, ws_bytes_of(name));
  ws_write_bytes(added, payload);
  ws_insert_size(added, start);
}

void ws_editor_use_feature(ws_editor_t *editor, const char *name) {
  for (size_t i = 0; i < editor->features.count; i++) {
    if (strcmp(editor->features.items[i], name) == 0) return;
  }
  ws_status_t status = WS_PUSH(&editor->features, name);
  if (status) editor->failed = true;
}

void ws_editor_allow_threads(ws_editor_t *editor) {
  editor->writes_in_threads = true;
}

static ws_status_t check_code(void *context) {
  const ws_editor_t *editor = context;
  return ws_skim_bodies(editor->module, NULL, NULL);
}

void ws_editor_check_code_aside(ws_editor_t *editor) {
  editor->code_is_checked = true;
  editor->checker = (ws_aside_t){.work = check_code, .context = editor};
  ws_aside_start(&editor->checker, ws_batch_thread_count(editor->module) > 1);
}

void ws_editor_write_to_file(ws_editor_t *editor, struct ws_output_t *file) {
  enum { LARGE_MODULE = 4 << 20 };
  editor->file = file;
  if (file && editor->module->bytes.size >= LARGE_MODULE) ws_output_expect_much(file);
}

void ws_editor_skip_code_check(ws_editor_t *editor) {
  editor->code_is_checked = true;
}

ws_status_t ws_editor_export_as_free_name(ws_editor_t *editor, const char *wanted,
                                          ws_external_t kind, uint32_t index,
                                          char out_name[WS_EXPORT_NAME_SIZE]) {
  // Each try reads all exports, so there must be few of them.
  enum { TRY_LIMIT = 100 };
  (void)snprintf(out_name, WS_EXPORT_NAME_SIZE, "%s", wanted);
  for (int suffix = 1; ws_module_export(editor->module, out_name); suffix++) {
    if (suffix == TRY_LIMIT) {
      return ws_error("the export names '%s' to '%s' are all taken", wanted, out_name);
    }
    (void)snprintf(out_name, WS_EXPORT_NAME_SIZE, "%s_%d", wanted, suffix);
  }
  ws_editor_add_export(editor, out_name, kind, index);
  return WS_OK;
}
