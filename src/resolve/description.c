#include "resolve/description.h"

#include "wasm/instruction.h"

static void clear(ws_description_t *description) {
  ws_excerpts_clear(&description->excerpts);
  description->names.count = description->dropped.count = 0;
  description->function = (ws_function_t){0};
}

void ws_description_release(ws_description_t *description) {
  ws_excerpts_release(&description->excerpts);
  WS_RELEASE(&description->names);
  WS_RELEASE(&description->dropped);
  ws_key_set_release(&description->seen_names);
  ws_key_set_release(&description->seen_positions);
  WS_RELEASE(&description->rows);
}

static ws_status_t add_name(ws_description_t *description, const ws_described_module_t *module,
                            uint32_t index) {
  const uint32_t key[] = {module->id, index};
  size_t known = description->seen_names.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&description->seen_names, key, sizeof key, &id));
  if (id < known) return WS_OK;
  ws_name_t name;
  WS_TRY(ws_symbols_name(module->binary->symbols, index, &name));
  ws_name_rank_t rank = name.from_linkage ? WS_NAME_FROM_LINKAGE : WS_NAME_ORIGINAL;
  return WS_PUSH(&description->names,
                 (ws_function_name_t){module->id, index, name.made_up ? WS_NAME_MADE_UP : rank,
                                      name.text, name.raw});
}

// Code that does not decode is kept all the same: a listing of it will say what is wrong.
static ws_status_t add_callee_names(ws_description_t *description,
                                    const ws_described_module_t *module) {
  size_t function_count = module->binary->module.function_types.count;
  ws_reader_t reader = ws_reader_of(description->function.code, 0, NULL);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (ws_opcodes[instruction.opcode].immediate != WS_IMMEDIATE_FUNCTION) continue;
    if (instruction.index < function_count)
      WS_TRY(add_name(description, module, instruction.index));
  }
  return WS_OK;
}

static ws_status_t add_text(ws_description_t *description, const ws_described_module_t *module,
                            ws_line_table_t lines) {
  const char *const module_paths[] = {module->binary->path, module->module.path};
  for (size_t i = 0; i < lines.count && !description->without_sources; i++) {
    for (const ws_position_t *position = lines.rows[i].position; position;
         position = position->inlined_at) {
      size_t known = description->seen_positions.count;
      uint32_t id;
      WS_TRY(ws_key_set_add(&description->seen_positions, &position, sizeof position, &id));
      if (id < known) break;
      if (!ws_has_line(position)) continue;
      WS_TRY(ws_excerpts_add(&description->excerpts, position,
                             ws_symbols_source_text(module->binary->symbols, position->file),
                             module_paths, module->module.path ? 2 : 1));
    }
  }
  return WS_OK;
}

// Keeps the rows within the body, and moves them to where the profiled module has it.
static ws_status_t set_rows(ws_description_t *description, ws_line_table_t table, ws_body_t body) {
  while (table.count && table.rows[table.count - 1].offset >= body.offset + body.size)
    table.count--;
  while (table.count > 1 && table.rows[1].offset <= body.offset) table.rows++, table.count--;
  WS_TRY(WS_RESERVE(&description->rows, table.count));
  for (size_t i = 0; i < table.count; i++) {
    uint32_t within = table.rows[i].offset > body.offset ? table.rows[i].offset - body.offset : 0;
    description->rows.items[i] =
        (ws_line_row_t){description->function.code_offset + within, table.rows[i].position};
  }
  description->function.lines = (ws_line_table_t){description->rows.items, table.count};
  return WS_OK;
}

ws_status_t ws_describe_function(ws_description_t *description, const ws_described_module_t *module,
                                 uint32_t index) {
  clear(description);
  const ws_module_t *file = &module->binary->module;
  const ws_body_t *body = ws_module_body(file, index);
  if (!body) return ws_error("%s defines no function %u", module->binary->path, index);
  uint64_t offset = (uint64_t)module->module.code_offset + body->offset - file->code_offset;
  if (offset + body->size > WS_MODULE_SIZE_LIMIT) return ws_error("a place is out of range");
  description->function = (ws_function_t){.module = module->id,
                                          .index = index,
                                          .isa = WS_ISA_WASM,
                                          .code = ws_module_code(file, *body),
                                          .code_offset = (uint32_t)offset};
  WS_TRY(add_name(description, module, index));
  WS_TRY(add_callee_names(description, module));
  ws_line_table_t lines;
  WS_TRY(ws_symbols_lines(module->binary->symbols, index, &lines));
  WS_TRY(set_rows(description, lines, *body));
  WS_TRY(add_text(description, module, description->function.lines));
  ws_excerpts_sort(&description->excerpts);
  return WS_OK;
}

ws_status_t ws_describe_dropped(ws_description_t *description,
                                const ws_described_module_t *module) {
  clear(description);
  WS_TRY(ws_symbols_dropped(module->binary->symbols, &description->dropped));
  for (size_t i = 0; i < description->dropped.count; i++) {
    WS_TRY(add_text(description, module, description->dropped.items[i].lines));
  }
  ws_excerpts_sort(&description->excerpts);
  return WS_OK;
}
