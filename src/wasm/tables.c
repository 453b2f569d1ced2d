#include "wasm/tables.h"

#include "wasm/entries.h"
#include "wasm/instruction.h"

typedef struct walk_t {
  const ws_module_t *module;
  ws_table_entry_visitor_t *visit;
  void *context;
  ws_reader_t reader;
} walk_t;

// `table` is WS_NONE for an entry that goes in no table.
static void note_function(walk_t *walk, uint32_t table, uint32_t function) {
  if (function >= walk->module->function_types.count) {
    ws_reader_fail(&walk->reader, "unknown function");
  }
  if (table != WS_NONE && !walk->reader.error) walk->visit(walk->context, table, function);
}

static void read_expression(walk_t *walk, uint32_t table) {
  for (ws_instruction_t instruction; ws_read_instruction(&walk->reader, &instruction);) {
    if (instruction.opcode == WS_OP_END) return;
    if (instruction.opcode == WS_OP_REF_FUNC) {
      note_function(walk, table, instruction.index);
    } else if (instruction.opcode != WS_OP_REF_NULL && table != WS_NONE) {
      walk->visit(walk->context, table, WS_NONE);
    }
  }
  ws_reader_fail(&walk->reader, "unexpected end");
}

static void read_table(walk_t *walk, uint32_t table) {
  bool has_value = ws_read_table_start(&walk->reader);
  ws_read_value_type(&walk->reader);
  ws_read_limits(&walk->reader);
  if (has_value) read_expression(walk, table);
}

static void read_segment(walk_t *walk) {
  ws_reader_t *reader = &walk->reader;
  ws_element_head_t head = ws_read_element_head(reader);
  uint32_t table = head.destination.is_active ? head.destination.index : WS_NONE;
  if (head.destination.is_active && table >= walk->module->table_count) {
    ws_reader_fail(reader, "unknown table");
  }
  for (uint32_t left = head.count; left > 0 && !reader->error; left--) {
    if (head.has_expressions) {
      read_expression(walk, table);
    } else {
      note_function(walk, table, ws_read_u32(reader));
    }
  }
}

// Gives the number of items.
static uint32_t open_section(walk_t *walk, ws_section_id_t id) {
  walk->reader = ws_module_section_reader(walk->module, id);
  return ws_read_count(&walk->reader, 1);
}

ws_status_t ws_visit_table_entries(const ws_module_t *module, ws_table_entry_visitor_t *visit,
                                   void *context) {
  walk_t walk = {.module = module, .visit = visit, .context = context};
  uint32_t left = open_section(&walk, WS_SECTION_TABLE);
  for (; left > 0 && !walk.reader.error; left--) read_table(&walk, module->table_count - left);
  WS_TRY(ws_reader_status(&walk.reader));
  left = open_section(&walk, WS_SECTION_ELEMENT);
  for (; left > 0 && !walk.reader.error; left--) read_segment(&walk);
  return ws_reader_status(&walk.reader);
}
