#include "instrument/counters/imported.h"

#include "instrument/counters/layout.h"
#include "wasm/body.h"
#include "wasm/edit/emit.h"
#include "wasm/instruction.h"

// What engines without multiple memories accept.
enum { OLD_IMPORT_LIMIT = 100000 };

ws_status_t ws_imported_plan(const ws_module_t *module, const ws_envelope_t *envelope,
                             bool counts_stacks, const ws_import_options_t *options,
                             ws_imported_t *out_imported) {
  *out_imported = (ws_imported_t){0};
  for (size_t i = 0; i < module->imports.count; i++) {
    if (!ws_bytes_are(module->imports.items[i].module, WS_IMPORTS_MODULE)) continue;
    return ws_error("it imports from '%s', as its counting copy must", WS_IMPORTS_MODULE);
  }
  uint32_t global_count = 1 + envelope->slot_count;
  if (counts_stacks) {
    out_imported->form = WS_IMPORTS_MEMORY;
  } else if (options->has_multiple_memories || module->memories.count == 0) {
    uint64_t size = ((uint64_t)ws_envelope_word_count(envelope) + 1) * WS_QUERY_WORD_SIZE;
    if (options->free_address + size > INT32_MAX) {
      return ws_error("the counters of all modules would pass 2 GiB");
    }
    *out_imported = (ws_imported_t){
        .form = WS_IMPORTS_MEMORY, .address = options->free_address, .size = (uint32_t)size};
  } else if (module->imports.count + global_count <= OLD_IMPORT_LIMIT &&
             module->global_count + global_count <= WS_DEFINITION_LIMIT) {
    *out_imported = (ws_imported_t){.form = WS_IMPORTS_GLOBALS, .size = global_count};
    ws_write_bytes(&out_imported->data, ws_writer_bytes(&envelope->head));
  }
  return WS_OK;
}

// The globals from `first` on, `count` of them, move to just after the imported ones.
typedef struct move_t {
  const ws_module_t *module;
  uint32_t imported_count;
  uint32_t first;
  uint32_t count;
} move_t;

static uint32_t moved(const move_t *move, uint32_t global) {
  if (global < move->imported_count || global >= move->first + move->count) return global;
  return global < move->first ? global + move->count : move->imported_count + global - move->first;
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const move_t *move = context;
  ws_reader_t reader = ws_body_reader(move->module, defined);
  const uint8_t *copied = reader.at;
  ws_read_locals(&reader);
  for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
    if (next.opcode != WS_OP_GLOBAL_GET && next.opcode != WS_OP_GLOBAL_SET) continue;
    ws_write_bytes(code, (ws_bytes_t){copied, (size_t)(reader.at - next.size - copied)});
    ws_emit_indexed(code, next.opcode, moved(move, next.index));
    copied = reader.at;
  }
  ws_write_bytes(code, (ws_bytes_t){copied, (size_t)(reader.end - copied)});
  return ws_body_status(move->module, defined, &reader);
}

static ws_status_t write_globals(const move_t *move, ws_writer_t *payload) {
  ws_reader_t reader = ws_module_section_reader(move->module, WS_SECTION_GLOBAL);
  ws_write_uleb(payload, ws_read_u32(&reader) - move->count);
  for (uint32_t i = move->imported_count; i < move->module->global_count; i++) {
    const uint8_t *start = reader.at;
    ws_read_global_type(&reader);
    ws_instruction_t next = {0};
    while (ws_read_instruction(&reader, &next) && next.opcode != WS_OP_END) continue;
    if (i >= move->first && i - move->first < move->count) continue;
    ws_write_bytes(payload, (ws_bytes_t){start, (size_t)(reader.at - start)});
  }
  return ws_reader_status(&reader);
}

static ws_status_t write_exports(const move_t *move, ws_writer_t *payload) {
  ws_write_uleb(payload, move->module->exports.count);
  for (size_t i = 0; i < move->module->exports.count; i++) {
    ws_export_t entry = move->module->exports.items[i];
    ws_write_sized(payload, entry.name);
    ws_write_byte(payload, (uint8_t)entry.kind);
    ws_write_uleb(payload,
                  entry.kind == WS_EXTERNAL_GLOBAL ? moved(move, entry.index) : entry.index);
  }
  return WS_OK;
}

static ws_status_t replace(const move_t *move, ws_editor_t *editor, ws_section_id_t id,
                           ws_status_t (*write)(const move_t *move, ws_writer_t *payload)) {
  ws_writer_t payload = {0};
  ws_status_t status = write(move, &payload);
  if (!status) status = ws_writer_status(&payload);
  if (!status) ws_editor_replace_section(editor, id, ws_writer_bytes(&payload));
  ws_writer_release(&payload);
  return status;
}

static ws_status_t edit(move_t *move, ws_editor_t *editor, ws_writer_t *output) {
  static const uint8_t mutable_i64[] = {WS_TYPE_I64, 1};
  for (size_t i = 0; i < move->module->imports.count; i++) {
    move->imported_count += move->module->imports.items[i].kind == WS_EXTERNAL_GLOBAL;
  }
  for (uint32_t i = 0; i < move->count; i++) {
    ws_write_bytes(ws_editor_add_numbered_import(editor, WS_IMPORTS_MODULE, i, WS_EXTERNAL_GLOBAL),
                   (ws_bytes_t){mutable_i64, sizeof mutable_i64});
  }
  WS_TRY(replace(move, editor, WS_SECTION_GLOBAL, write_globals));
  WS_TRY(replace(move, editor, WS_SECTION_EXPORT, write_exports));
  ws_editor_skip_code_check(editor);
  ws_editor_allow_threads(editor);
  return ws_editor_write(editor, write_body, move, output);
}

ws_status_t ws_import_globals(uint32_t first, uint32_t count, ws_writer_t *inout_module) {
  ws_module_t module;
  WS_TRY(ws_module_read(ws_writer_bytes(inout_module), &module));
  move_t move = {.module = &module, .first = first, .count = count};
  ws_writer_t output = {0};
  ws_editor_t *editor = NULL;
  ws_status_t status = ws_editor_create(&module, (ws_notices_t){0}, &editor);
  if (!status) status = edit(&move, editor, &output);
  ws_editor_destroy(editor);
  ws_module_release(&module);
  ws_writer_release(inout_module);
  *inout_module = output;
  return status;
}
