#include "wasm/flow/references.h"

#include "wasm/entries.h"
#include "wasm/instruction.h"

typedef struct walk_t {
  const ws_module_t *module;
  ws_reference_visitor_t *visit;
  void *context;
  ws_reader_t reader;
} walk_t;

static const ws_reference_t nowhere = {WS_NONE, WS_NONE, WS_NONE, WS_NONE};

static void note_function(walk_t *walk, ws_reference_t place, uint32_t function) {
  if (function >= walk->module->function_types.count) {
    ws_reader_fail(&walk->reader, "unknown function");
  }
  place.function = function;
  if (!walk->reader.error) walk->visit(walk->context, place);
}

static void read_expression(walk_t *walk, ws_reference_t place) {
  for (ws_instruction_t instruction; ws_read_instruction(&walk->reader, &instruction);) {
    if (instruction.opcode == WS_OP_END) return;
    if (instruction.opcode == WS_OP_REF_FUNC) {
      note_function(walk, place, instruction.index);
    } else if (instruction.opcode != WS_OP_REF_NULL && place.table != WS_NONE) {
      walk->visit(walk->context, place);
    }
  }
  ws_reader_fail(&walk->reader, "unexpected end");
}

static void read_table(walk_t *walk, uint32_t table) {
  if (!ws_read_table_head(&walk->reader).has_value) return;
  read_expression(walk, (ws_reference_t){WS_NONE, table, WS_NONE, WS_NONE});
}

// Linkers give a constant, or for position-independent code a global.
static ws_reference_t first_place_of(ws_destination_t destination) {
  if (!destination.is_active) return nowhere;
  ws_reference_t place = {WS_NONE, destination.index, WS_NONE, WS_NONE};
  ws_instruction_t only, end;
  if (!ws_read_instruction(&destination.address, &only) ||
      !ws_read_instruction(&destination.address, &end) || end.opcode != WS_OP_END) {
    return place;
  }
  if (only.opcode == WS_OP_GLOBAL_GET) {
    place.slot = 0;
    place.base = only.index;
  } else if ((only.opcode == WS_OP_I32_CONST || only.opcode == WS_OP_I64_CONST) &&
             (uint64_t)only.integer <= INT32_MAX) {
    place.slot = (uint32_t)only.integer;
  }
  return place;
}

static void read_segment(walk_t *walk) {
  ws_reader_t *reader = &walk->reader;
  ws_element_head_t head = ws_read_element_head(reader);
  ws_reference_t place = first_place_of(head.destination);
  if (head.destination.is_active && place.table >= walk->module->table_count) {
    ws_reader_fail(reader, "unknown table");
  }
  for (uint32_t left = head.count; left > 0 && !reader->error; left--) {
    if (head.has_expressions) {
      read_expression(walk, place);
    } else {
      note_function(walk, place, ws_read_u32(reader));
    }
    if (place.slot != WS_NONE) place.slot++;
  }
}

// Gives the number of items.
static uint32_t open_section(walk_t *walk, ws_section_id_t id) {
  walk->reader = ws_module_section_reader(walk->module, id);
  return ws_read_count(&walk->reader, 1);
}

ws_status_t ws_visit_references(const ws_module_t *module, ws_reference_visitor_t *visit,
                                void *context) {
  walk_t walk = {.module = module, .visit = visit, .context = context};
  uint32_t left = open_section(&walk, WS_SECTION_TABLE);
  for (; left > 0 && !walk.reader.error; left--) read_table(&walk, module->table_count - left);
  WS_TRY(ws_reader_status(&walk.reader));
  for (left = open_section(&walk, WS_SECTION_GLOBAL); left > 0 && !walk.reader.error; left--) {
    ws_read_global_type(&walk.reader);
    read_expression(&walk, nowhere);
  }
  WS_TRY(ws_reader_status(&walk.reader));
  left = open_section(&walk, WS_SECTION_ELEMENT);
  for (; left > 0 && !walk.reader.error; left--) read_segment(&walk);
  return ws_reader_status(&walk.reader);
}

bool ws_table_is_64_bit(const ws_module_t *module, uint32_t table) {
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    if (import->kind != WS_EXTERNAL_TABLE || import->index != table) continue;
    ws_reader_t type = ws_reader_of(import->type, 0, NULL);
    return ws_read_table_head(&type).limits.is_64_bit;
  }
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_TABLE);
  for (uint32_t index = module->table_count - ws_read_count(&reader, 1);; index++) {
    ws_table_head_t head = ws_read_table_head(&reader);
    if (index == table || reader.error) return head.limits.is_64_bit;
    if (head.has_value) ws_read_expression(&reader);
  }
}

ws_status_t ws_shares_reference_global(const ws_module_t *module, bool *out_shares) {
  WS_VECTOR(bool) holds_reference = {0};
  WS_TRY(WS_RESIZE(&holds_reference, module->global_count));
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_GLOBAL);
  for (uint32_t left = ws_read_count(&reader, 1); left > 0; left--) {
    holds_reference.items[module->global_count - left] =
        ws_is_reference(ws_read_global_type(&reader));
    ws_read_expression(&reader);
  }
  *out_shares = false;
  for (size_t i = 0; i < module->imports.count; i++) {
    if (module->imports.items[i].kind != WS_EXTERNAL_GLOBAL) continue;
    ws_reader_t type = ws_reader_of(module->imports.items[i].type, 0, NULL);
    *out_shares |= ws_is_reference(ws_read_global_type(&type));
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    *out_shares |= export->kind == WS_EXTERNAL_GLOBAL && holds_reference.items[export->index];
  }
  WS_RELEASE(&holds_reference);
  return WS_OK;
}
