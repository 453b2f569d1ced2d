// All imports of one signature share a trampoline, and the stack does not say which of them was
// called. So the name comes from the module: it is the only import that the call can have reached.
#include "host/wasmtime/code/callees.h"

#include "base/text.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

enum { USE_REFERENCE = 1, USE_TAIL_CALL = 2 };

void ws_callees_release(ws_callees_t *callees) {
  WS_RELEASE(&callees->import_uses);
}

static bool read_instruction_at(const ws_module_t *module, uint32_t offset,
                                ws_instruction_t *out_instruction) {
  ws_reader_t reader = ws_reader_of(module->bytes, 0, NULL);
  ws_read_bytes(&reader, offset);
  return ws_read_instruction(&reader, out_instruction);
}

static void note_use(ws_callees_t *callees, uint32_t function, uint8_t use) {
  if (function < callees->import_uses.count) callees->import_uses.items[function] |= use;
}

static void note_instruction(ws_callees_t *callees, const ws_instruction_t *instruction) {
  ws_opcode_t opcode = instruction->opcode;
  if (opcode == WS_OP_REF_FUNC) note_use(callees, instruction->index, USE_REFERENCE);
  if (opcode == WS_OP_RETURN_CALL) note_use(callees, instruction->index, USE_TAIL_CALL);
  if (opcode == WS_OP_RETURN_CALL_INDIRECT || opcode == WS_OP_RETURN_CALL_REF) {
    callees->has_indirect_tail_calls = true;
  }
}

static void scan_expression(ws_callees_t *callees, ws_reader_t *reader) {
  ws_instruction_t instruction;
  while (ws_read_instruction(reader, &instruction) && instruction.opcode != WS_OP_END) {
    note_instruction(callees, &instruction);
  }
}

static void scan_table(ws_callees_t *callees, ws_reader_t *reader) {
  if (ws_read_table_head(reader).has_value) scan_expression(callees, reader);
}

static void scan_global(ws_callees_t *callees, ws_reader_t *reader) {
  ws_read_global_type(reader);
  scan_expression(callees, reader);
}

static void scan_segment(ws_callees_t *callees, ws_reader_t *reader) {
  ws_element_head_t head = ws_read_element_head(reader);
  for (uint32_t count = head.count; count > 0; count--) {
    if (head.has_expressions) scan_expression(callees, reader);
    if (!head.has_expressions) note_use(callees, ws_read_u32(reader), USE_REFERENCE);
  }
}

static void scan_body(ws_callees_t *callees, ws_reader_t *reader) {
  ws_reader_t body = ws_read_part(reader, ws_read_u32(reader), NULL);
  ws_read_locals(&body);
  for (ws_instruction_t instruction; ws_read_instruction(&body, &instruction);) {
    note_instruction(callees, &instruction);
  }
  if (body.error) ws_reader_fail(reader, body.error);
}

static bool scan_section(ws_callees_t *callees, ws_section_id_t id,
                         void (*scan_item)(ws_callees_t *, ws_reader_t *)) {
  ws_reader_t reader = ws_module_section_reader(callees->module, id);
  for (uint32_t count = ws_read_count(&reader, 1); count > 0; count--) scan_item(callees, &reader);
  return !reader.error;
}

static ws_status_t scan(ws_callees_t *callees) {
  WS_TRY(WS_RESIZE(&callees->import_uses, callees->module->imported_function_count));
  callees->is_scanned = true;
  if (scan_section(callees, WS_SECTION_TABLE, scan_table) &&
      scan_section(callees, WS_SECTION_GLOBAL, scan_global) &&
      scan_section(callees, WS_SECTION_ELEMENT, scan_segment) &&
      scan_section(callees, WS_SECTION_CODE, scan_body)) {
    return WS_OK;
  }
  // The engine may accept instructions that are unknown here, and they could call anything.
  for (uint32_t i = 0; i < callees->import_uses.count; i++) note_use(callees, i, USE_TAIL_CALL);
  return WS_OK;
}

static bool has_type(const ws_module_t *module, uint32_t function, uint32_t type) {
  if (type >= module->types.count) return false;
  const ws_type_t *own = ws_module_function_type(module, function);
  return ws_bytes_equal(own->parameters.bytes, module->types.items[type].parameters.bytes) &&
         ws_bytes_equal(own->results.bytes, module->types.items[type].results.bytes);
}

// `type` is that of an indirect call, or WS_NONE. Any callee may have gone on by a tail call.
static uint32_t only_reachable_import(const ws_callees_t *callees, uint32_t type) {
  uint32_t found = WS_NONE;
  for (uint32_t function = 0; function < callees->import_uses.count; function++) {
    uint8_t uses = callees->import_uses.items[function];
    bool by_reference = (uses & USE_REFERENCE) && (callees->has_indirect_tail_calls ||
                                                   has_type(callees->module, function, type));
    if (!by_reference && !(uses & USE_TAIL_CALL)) continue;
    if (found != WS_NONE) return WS_NONE;
    found = function;
  }
  return found;
}

static ws_status_t find_import(ws_callees_t *callees, uint32_t offset, uint32_t *out_function) {
  *out_function = WS_NONE;
  ws_instruction_t call;
  if (!read_instruction_at(callees->module, offset, &call)) return WS_OK;
  if (call.opcode == WS_OP_CALL && call.index < callees->module->imported_function_count) {
    *out_function = call.index;
  } else if (callees->is_alone) {
    if (!callees->is_scanned) WS_TRY(scan(callees));
    bool is_indirect = call.opcode == WS_OP_CALL_INDIRECT || call.opcode == WS_OP_CALL_REF;
    *out_function = only_reachable_import(callees, is_indirect ? call.index : WS_NONE);
  }
  return WS_OK;
}

ws_status_t ws_write_import_name(ws_callees_t *callees, uint32_t offset, ws_writer_t *writer) {
  uint32_t function = WS_NONE;
  WS_TRY(find_import(callees, offset, &function));
  const ws_import_t *import = ws_module_function_import(callees->module, function);
  if (!import) {
    ws_write_bytes(writer, ws_bytes_of(WS_UNKNOWN_IMPORT_NAME));
    return WS_OK;
  }
  if (!ws_bytes_are(import->module, "wasi_snapshot_preview1")) {
    ws_write_utf8(writer, import->module);
    bool is_interface =
        import->module.size && memchr(import->module.data, ':', import->module.size);
    ws_write_byte(writer, is_interface ? '#' : '.');
  }
  ws_write_utf8(writer, import->name);
  return WS_OK;
}

bool ws_is_forwarder(const ws_module_t *module, uint32_t function) {
  const ws_body_t *body = ws_module_body(module, function);
  if (!body || module->imports.count > 0) return false;
  ws_reader_t reader = ws_reader_of(ws_module_code(module, *body), body->offset, NULL);
  ws_read_locals(&reader);
  ws_instruction_t instruction;
  do {
    if (!ws_read_instruction(&reader, &instruction)) return false;
  } while (instruction.opcode == WS_OP_LOCAL_GET);
  return instruction.opcode == WS_OP_I32_CONST && ws_read_instruction(&reader, &instruction) &&
         instruction.opcode == WS_OP_CALL_INDIRECT && ws_reader_remaining(&reader) == 1;
}

const char *ws_helper_name(const ws_module_t *module, uint32_t offset, const char *builtin) {
  // These do the engine's own work, at whichever instruction first needs it.
  static const struct {
    const char *builtin;
    const char *name;
  } upkeep[] = {
      {"table_get_lazy_init_func_ref", "table initialization"},
      {"drop_gc_ref", "garbage collection"},
      {"force_gc", "garbage collection"},
      {"grow_gc_heap", "garbage collection"},
      {"new_epoch", "epoch check"},
      {"out_of_gas", "fuel check"},
  };
  for (size_t i = 0; i < WS_COUNT_OF(upkeep); i++) {
    if (strcmp(builtin, upkeep[i].builtin) == 0) return upkeep[i].name;
  }
  ws_instruction_t instruction;
  if (!module || !read_instruction_at(module, offset, &instruction)) return builtin;
  return ws_opcodes[instruction.opcode].text;
}
