#include "symbols/go/code.h"

#include "wasm/body.h"
#include "wasm/executed.h"
#include "wasm/instruction.h"

enum { PC_LOCAL = 0, SP_LOCAL = 1 };

static ws_reader_t instructions_of(const ws_go_table_t *table, const ws_go_function_t *function) {
  ws_reader_t reader =
      ws_body_reader(table->module, function->index - table->module->imported_function_count);
  ws_read_locals(&reader);
  return reader;
}

// Reads the next instruction if it is this one. `index` is WS_NONE for any.
static bool take(ws_reader_t *reader, ws_opcode_t opcode, uint32_t index) {
  ws_reader_t after = *reader;
  ws_instruction_t next = {0};
  if (!ws_read_instruction(&after, &next) || next.opcode != opcode) return false;
  if (index != WS_NONE && next.index != index) return false;
  *reader = after;
  return true;
}

// After the stack pointer has been lowered: reads the store of a return address, and gives its pc
// or WS_NONE.
static uint32_t take_push(ws_reader_t *reader, const ws_go_function_t *function) {
  ws_reader_t after = *reader;
  ws_instruction_t next = {0};
  if (!take(&after, WS_OP_LOCAL_GET, WS_NONE) && !take(&after, WS_OP_GLOBAL_GET, WS_GO_SP_GLOBAL)) {
    return WS_NONE;
  }
  if (!ws_read_instruction(&after, &next) || next.opcode != WS_OP_I64_CONST) return WS_NONE;
  uint64_t pc = next.bits - function->address;
  if (pc >> WS_GO_PC_BITS || !take(&after, WS_OP_I64_STORE, WS_NONE)) return WS_NONE;
  *reader = after;
  return (uint32_t)pc;
}

static ws_status_t find_calls(ws_go_code_t *code, const ws_go_table_t *table,
                              const ws_go_function_t *function) {
  ws_reader_t reader = instructions_of(table, function);
  uint32_t pushed = WS_NONE;
  for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
    unsigned flow = ws_opcodes[next.opcode].flow;
    if (next.opcode == WS_OP_GLOBAL_SET && next.index == WS_GO_SP_GLOBAL) {
      pushed = take_push(&reader, function);
    } else if (flow == WS_FLOW_CALLS) {
      uint32_t callee = next.opcode == WS_OP_CALL ? next.index : WS_NONE;
      const ws_go_function_t *known = ws_go_function(table, callee);
      if (pushed != WS_NONE) {
        WS_TRY(WS_PUSH(&code->calls, (ws_go_call_t){next.offset, callee, pushed}));
      } else {
        code->jumps_away |= callee == WS_NONE || (known && known->is_resumable);
      }
    }
    if (flow != WS_FLOW_CONTINUES && next.opcode != WS_OP_BLOCK) pushed = WS_NONE;
  }
  return WS_OK;
}

typedef struct cutter_t {
  ws_go_code_t *code;
  ws_reader_t reader;
  ws_reader_t labels;  // Of the br_table, for the pcs that follow `last_pc`.
  uint32_t label;      // Of the block that is being read.
  uint32_t last_label;
  uint32_t last_pc;  // Of that block, or WS_NONE for the last.
  size_t next_call;
  ws_go_piece_t piece;
  uint32_t condition;  // The instruction before its fork.
} cutter_t;

// The labels rise by one from block to block. False if they do not.
static bool find_last_pc(cutter_t *cutter, uint32_t first_pc) {
  uint32_t count = 0;
  for (ws_reader_t next = cutter->labels; ws_reader_remaining(&next); count++) {
    if (ws_read_u32(&next) != cutter->label) break;
    cutter->labels = next;
  }
  bool is_last = cutter->label == cutter->last_label;
  cutter->last_pc = is_last ? WS_NONE : first_pc + count - 1;
  return is_last ? count == 0 && !ws_reader_remaining(&cutter->labels) : count > 0;
}

static bool read_dispatch(cutter_t *cutter) {
  ws_reader_t *reader = &cutter->reader;
  uint32_t depth = 0;
  while (take(reader, WS_OP_BLOCK, WS_NONE) || take(reader, WS_OP_LOOP, WS_NONE)) depth++;
  ws_reader_t after = *reader;
  ws_instruction_t table = {0};
  if (take(&after, WS_OP_LOCAL_GET, PC_LOCAL) && ws_read_instruction(&after, &table) &&
      table.opcode == WS_OP_BR_TABLE) {
    if (table.index >= depth || !take(&after, WS_OP_END, WS_NONE)) return false;
    *reader = after;
    cutter->labels = ws_reader_of(table.list.bytes, 0, NULL);
    cutter->last_label = table.index;
  }
  return find_last_pc(cutter, 0);
}

static void start_piece(cutter_t *cutter, uint32_t first_pc) {
  uint32_t offset = (uint32_t)ws_reader_offset(&cutter->reader);
  cutter->piece = (ws_go_piece_t){.offset = offset,
                                  .last = offset,
                                  .first_pc = first_pc,
                                  .targets = {WS_NONE, WS_NONE},
                                  .callee = WS_NONE};
}

static ws_status_t end_piece(cutter_t *cutter, uint32_t last_pc) {
  ws_go_piece_t piece = cutter->piece;
  piece.last_pc = last_pc;
  if (piece.fork) piece.last = cutter->condition;
  start_piece(cutter, last_pc + 1);
  return WS_PUSH(&cutter->code->pieces, piece);
}

// False if the call is not where the table says.
static bool see_call(cutter_t *cutter, const ws_instruction_t *instruction) {
  ws_go_piece_t *piece = &cutter->piece;
  const ws_go_code_t *code = cutter->code;
  if (piece->callee == WS_NONE && instruction->opcode == WS_OP_CALL) {
    piece->callee = instruction->index;
  }
  if (cutter->next_call == code->calls.count) return true;
  const ws_go_call_t *call = &code->calls.items[cutter->next_call];
  if (call->offset != instruction->offset) return true;
  cutter->next_call++;
  piece->has_call = true;
  piece->last = call->offset;
  piece->last_pc = call->return_pc - 1;
  if (call->return_pc == 0) return code->pieces.count == 0;
  return piece->last_pc >= piece->first_pc && piece->last_pc <= cutter->last_pc;
}

static void see_plain(cutter_t *cutter, const ws_instruction_t *instruction, uint32_t depth) {
  ws_go_piece_t *piece = &cutter->piece;
  if (piece->has_call) {
    bool may_unwind = instruction->opcode == WS_OP_BR_IF || instruction->opcode == WS_OP_IF;
    if (may_unwind && !piece->unwind) piece->unwind = instruction->offset;
    return;
  }
  if (instruction->opcode == WS_OP_IF && depth == 0 && instruction->type.code == WS_TYPE_EMPTY) {
    piece->fork = instruction->offset;
    cutter->condition = piece->last;
  }
  if (ws_counts_as_instruction(instruction->opcode)) piece->last = instruction->offset;
  ws_reader_t after = cutter->reader;
  if (instruction->opcode == WS_OP_I32_CONST && take(&after, WS_OP_LOCAL_SET, PC_LOCAL)) {
    piece->targets[piece->targets[0] != WS_NONE] = (uint32_t)instruction->integer;
  }
}

// An `end` at the top level, after which the br_table's next label leads.
static ws_status_t end_block(cutter_t *cutter, bool *out_fits) {
  ws_go_piece_t *piece = &cutter->piece;
  uint32_t next_pc = cutter->last_pc + 1;
  if (piece->first_pc < next_pc) WS_TRY(end_piece(cutter, next_pc - 1));
  start_piece(cutter, next_pc);
  cutter->label++;
  *out_fits = find_last_pc(cutter, next_pc);
  return WS_OK;
}

// A call that cannot be resumed has no block of its own, and neither has the stack check.
static ws_status_t end_call(cutter_t *cutter) {
  if (cutter->piece.last_pc != WS_NONE) return end_piece(cutter, cutter->piece.last_pc);
  start_piece(cutter, 0);
  cutter->code->start = cutter->piece.offset;
  return WS_OK;
}

static ws_status_t cut(cutter_t *cutter, bool *out_fits) {
  ws_go_code_t *code = cutter->code;
  start_piece(cutter, 0);
  code->start = cutter->piece.offset;
  uint32_t depth = 0;
  for (ws_instruction_t next = {0}; *out_fits && ws_read_instruction(&cutter->reader, &next);) {
    unsigned flow = ws_opcodes[next.opcode].flow;
    if (flow == WS_FLOW_CLOSES && depth == 0 && cutter->label == cutter->last_label) {
      code->end = next.offset;
      *out_fits = cutter->next_call == code->calls.count;
      return end_piece(cutter, WS_NONE);
    }
    if (flow == WS_FLOW_CLOSES && depth == 0) {
      WS_TRY(end_block(cutter, out_fits));
    } else if (flow == WS_FLOW_CLOSES) {
      depth--;
      if (cutter->piece.has_call && depth == 0) WS_TRY(end_call(cutter));
    } else if (flow == WS_FLOW_CALLS) {
      if (cutter->piece.has_call) {
        ws_reader_t after = cutter->reader;
        cutter->reader.at -= next.size;
        WS_TRY(end_call(cutter));
        cutter->reader = after;
      }
      *out_fits = see_call(cutter, &next);
    } else {
      see_plain(cutter, &next, depth);
      depth += flow == WS_FLOW_OPENS;
    }
  }
  *out_fits = false;
  return WS_OK;
}

ws_status_t ws_go_code_read(ws_go_code_t *code, const ws_go_table_t *table,
                            const ws_go_function_t *function) {
  code->calls.count = code->pieces.count = 0;
  code->jumps_away = false;
  WS_TRY(find_calls(code, table, function));
  cutter_t cutter = {.code = code, .reader = instructions_of(table, function)};
  bool copies_sp = take(&cutter.reader, WS_OP_GLOBAL_GET, WS_GO_SP_GLOBAL) &&
                   take(&cutter.reader, WS_OP_LOCAL_SET, SP_LOCAL);
  cutter.last_pc = WS_NONE;
  if (!function->is_resumable) cutter.reader = instructions_of(table, function);
  bool fits = !function->is_resumable || (copies_sp && read_dispatch(&cutter));
  if (fits) WS_TRY(cut(&cutter, &fits));
  if (!fits) code->pieces.count = code->start = code->end = 0;
  return WS_OK;
}

void ws_go_code_release(ws_go_code_t *code) {
  WS_RELEASE(&code->calls);
  WS_RELEASE(&code->pieces);
}

const ws_go_call_t *ws_go_call_at(const ws_go_code_t *code, uint32_t offset) {
  size_t at = WS_COUNT_BELOW(code->calls.items, code->calls.count, offset, offset);
  bool is_there = at < code->calls.count && code->calls.items[at].offset == offset;
  return is_there ? &code->calls.items[at] : NULL;
}
