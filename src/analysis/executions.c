#include "analysis/executions.h"

#include "wasm/instruction.h"

bool ws_calls_one_of(const ws_profile_t *profile, const ws_function_t *caller, uint32_t callee,
                     const char *const *starts) {
  const ws_function_name_t *name =
      callee == WS_NONE ? NULL : ws_profile_find_name(profile, caller->module, callee);
  if (!name) return false;
  const char *text = name->text;
  if (ws_bytes_start_with(ws_bytes_of(text), ws_bytes_of("env."))) text += strlen("env.");
  while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) starts++;
  return *starts != NULL;
}

ws_execution_cursor_t ws_execution_cursor_of(const ws_function_t *function) {
  ws_execution_cursor_t cursor = {.function = function};
  if (function->isa == WS_ISA_WASM && function->counts.block_count) {
    cursor.reader = ws_reader_of(function->code, function->code_offset, NULL);
    (void)ws_read_locals(&cursor.reader);
  }
  return cursor;
}

static uint64_t count_at(ws_execution_cursor_t *cursor, uint32_t offset) {
  const ws_counts_t *counts = &cursor->function->counts;
  while (cursor->block < counts->block_count && counts->blocks[cursor->block].end <= offset) {
    cursor->block++;
  }
  return cursor->block < counts->block_count ? counts->blocks[cursor->block].count : 0;
}

static const ws_position_t *position_at(ws_execution_cursor_t *cursor, uint32_t offset) {
  ws_line_table_t lines = cursor->function->lines;
  while (cursor->row < lines.count && lines.rows[cursor->row].offset <= offset) cursor->row++;
  return cursor->row ? lines.rows[cursor->row - 1].position : NULL;
}

static ws_arms_t arms_at(ws_execution_cursor_t *cursor, uint32_t offset) {
  const ws_counts_t *counts = &cursor->function->counts;
  ws_arms_t arms = {0};
  for (; cursor->branch < counts->branch_count; cursor->branch++) {
    const ws_branch_count_t *arm = &counts->branches[cursor->branch];
    if (arm->offset > offset) break;
    if (arm->offset == offset && arms.count++ == 0) arms.items = arm;
  }
  return arms;
}

bool ws_next_execution(ws_execution_cursor_t *cursor, ws_execution_t *out_execution) {
  ws_instruction_t instruction;
  if (!cursor->reader.at || !ws_read_instruction(&cursor->reader, &instruction)) return false;
  size_t row = cursor->row;
  *out_execution = (ws_execution_t){
      .opcode = instruction.opcode,
      .offset = instruction.offset,
      .callee = instruction.opcode == WS_OP_CALL ? instruction.index : WS_NONE,
      .count = count_at(cursor, instruction.offset),
      .position = position_at(cursor, instruction.offset),
      .arms = arms_at(cursor, instruction.offset),
  };
  ws_row_reach_t reach =
      cursor->row ? cursor->function->lines.rows[cursor->row - 1].reach : WS_REACHES_ALL;
  if (cursor->row != row) cursor->is_in_reach = reach == WS_REACHES_FIRST;
  out_execution->only_inherits_line = reach != WS_REACHES_ALL && !cursor->is_in_reach;
  // The rest of the block ran as often. A row at a `loop` is that of the code within.
  unsigned flow = ws_opcodes[instruction.opcode].flow;
  cursor->is_in_reach &= flow == WS_FLOW_CONTINUES || flow == WS_FLOW_CALLS ||
                         (flow == WS_FLOW_OPENS && instruction.opcode != WS_OP_IF);
  return true;
}

ws_status_t ws_execution_cursor_status(const ws_execution_cursor_t *cursor) {
  return ws_status_prefix(ws_reader_status(&cursor->reader), "the code of %s",
                          cursor->function->name);
}
