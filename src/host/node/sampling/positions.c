#include "host/node/sampling/positions.h"

#include "wasm/body.h"
#include "wasm/instruction.h"

typedef WS_VECTOR(uint8_t) marks_t;

typedef struct checker_t {
  const ws_module_t *module;
  ws_v8_table_t *table;
  WS_VECTOR(marks_t) starts;  // For each call, which bytes of its callee start an instruction.
} checker_t;

static ws_reader_t reader_of(const ws_module_t *module, uint32_t function) {
  return ws_body_reader(module, function - module->imported_function_count);
}

static ws_status_t add_call(checker_t *checker, ws_v8_call_t call, const ws_body_t *body) {
  WS_TRY(WS_PUSH(&checker->table->calls, call));
  WS_TRY(WS_RESIZE(&checker->starts, checker->starts.count + 1));
  marks_t *starts = &checker->starts.items[checker->starts.count - 1];
  WS_TRY(WS_RESIZE(starts, (size_t)body->size + 1));
  ws_reader_t reader = reader_of(checker->module, call.callee);
  ws_read_locals(&reader);
  for (ws_instruction_t next; ws_read_instruction(&reader, &next);) {
    starts->items[next.offset - body->offset] = true;
  }
  return WS_OK;
}

// The start of a body, where V8 puts the prologue, counts as a `block`.
static bool find_instruction(const checker_t *checker, ws_log_place_t place,
                             ws_instruction_t *out_instruction) {
  if (place.call >= checker->starts.count) return false;
  const marks_t *starts = &checker->starts.items[place.call];
  ws_reader_t reader = reader_of(checker->module, checker->table->calls.items[place.call].callee);
  *out_instruction =
      (ws_instruction_t){.opcode = WS_OP_BLOCK, .offset = (uint32_t)ws_reader_offset(&reader)};
  if (place.offset == 0) return true;
  if (place.offset >= starts->count || !starts->items[place.offset]) return false;
  ws_read_bytes(&reader, place.offset);
  return ws_read_instruction(&reader, out_instruction);
}

static bool may_call(const ws_instruction_t *instruction, uint32_t callee) {
  const ws_opcode_info_t *info = &ws_opcodes[instruction->opcode];
  if (info->flow != WS_FLOW_CALLS && info->flow != WS_FLOW_TAIL_CALLS) return false;
  return info->immediate != WS_IMMEDIATE_FUNCTION || instruction->index == callee;
}

// The others are where their work is done, or stand for code that is rare in itself.
static bool is_check(ws_opcode_t opcode) {
  const ws_opcode_info_t *info = &ws_opcodes[opcode];
  if (info->flow != WS_FLOW_CONTINUES) {
    return info->flow != WS_FLOW_TAIL_CALLS && info->flow != WS_FLOW_THROWS &&
           info->flow != WS_FLOW_TRAPS && info->flow != WS_FLOW_CALLS;
  }
  return info->immediate == WS_IMMEDIATE_NONE;
}

// Compilers often give no line to `loop`, so the first instruction that computes something stands
// for it.
static uint32_t first_work_from(const checker_t *checker, ws_log_place_t place,
                                uint32_t otherwise) {
  enum { FURTHEST = 64 };
  ws_reader_t reader = reader_of(checker->module, checker->table->calls.items[place.call].callee);
  ws_read_bytes(&reader, place.offset);
  ws_instruction_t next;
  for (size_t i = 0; i < FURTHEST && ws_read_instruction(&reader, &next); i++) {
    const ws_opcode_info_t *info = &ws_opcodes[next.opcode];
    if (info->flow == WS_FLOW_OPENS && next.opcode != WS_OP_IF) continue;
    if (info->flow == WS_FLOW_CLOSES) break;
    bool only_moves = info->immediate == WS_IMMEDIATE_INDEX || next.opcode == WS_OP_DROP ||
                      (next.opcode >= WS_OP_I32_CONST && next.opcode <= WS_OP_F64_CONST);
    if (!only_moves) return next.offset;
  }
  return otherwise;
}

static int compare_positions(const void *a, const void *b) {
  return WS_COMPARE(((const ws_v8_position_t *)a)->native_offset,
                    ((const ws_v8_position_t *)b)->native_offset);
}

static const ws_v8_position_t *position_exactly_at(const ws_v8_positions_t *positions,
                                                   uint64_t native_offset) {
  const ws_v8_position_t *found = ws_v8_position_at(positions, (uint32_t)native_offset);
  return found && found->native_offset == native_offset ? found : NULL;
}

// In Node 20, Liftoff gives the position of a load or store only to the stub that traps for it, and
// the table pairs the two. It is used only if every row is such a pair.
static ws_status_t add_accesses(ws_bytes_t table, ws_v8_positions_t *positions) {
  enum { FIELD_SIZE = 4, ROW_SIZE = 8 };
  if (table.size % ROW_SIZE != 0) return WS_OK;
  WS_TRY(WS_RESERVE(positions, positions->count + table.size / ROW_SIZE));
  size_t count = positions->count;
  for (ws_reader_t reader = ws_reader_of(table, 0, NULL); ws_reader_remaining(&reader);) {
    uint64_t access = ws_read_fixed(&reader, FIELD_SIZE);
    const ws_v8_position_t *stub =
        position_exactly_at(positions, ws_read_fixed(&reader, FIELD_SIZE));
    const ws_v8_position_t *before = ws_v8_position_at(positions, (uint32_t)access);
    if (!stub || !stub->is_access || stub->native_offset <= access) return WS_OK;
    if (before && before->is_access) return WS_OK;
    positions->items[count] = *stub;
    positions->items[count++].native_offset = (uint32_t)access;
  }
  positions->count = count;
  WS_SORT(positions, compare_positions);
  return WS_OK;
}

static ws_status_t check(checker_t *checker, const ws_code_t *code, bool *out_fits) {
  const ws_body_t *body = ws_module_body(checker->module, code->event.function);
  if (!body) return WS_OK;
  WS_TRY(add_call(checker, (ws_v8_call_t){code->event.function, {0, WS_NONE}}, body));
  ws_instruction_t instruction;
  for (size_t i = 0; i < code->event.call_count; i++) {
    ws_log_call_t call;
    memcpy(&call, code->calls.data + i * sizeof call, sizeof call);
    body = ws_module_body(checker->module, call.callee);
    if (!body || !find_instruction(checker, call.place, &instruction)) return WS_OK;
    if (!may_call(&instruction, call.callee)) return WS_OK;
    WS_TRY(add_call(checker, (ws_v8_call_t){call.callee, {call.place.call, instruction.offset}},
                    body));
  }
  uint32_t before = 0;
  for (size_t i = 0; i < code->event.position_count; i++) {
    ws_log_position_t position;
    memcpy(&position, code->positions.data + i * sizeof position, sizeof position);
    if (position.native_offset < before || position.native_offset > code->machine_code.size ||
        !find_instruction(checker, position.place, &instruction)) {
      return WS_OK;
    }
    before = position.native_offset;
    if (instruction.opcode == WS_OP_LOOP) {
      instruction.offset = first_work_from(checker, position.place, instruction.offset);
    }
    WS_TRY(WS_PUSH(&checker->table->positions,
                   (ws_v8_position_t){position.native_offset,
                                      {position.place.call, instruction.offset},
                                      ws_opcodes[instruction.opcode].natural_alignment > 0,
                                      instruction.opcode == WS_OP_LOOP,
                                      is_check(instruction.opcode)}));
  }
  *out_fits = true;
  return add_accesses(code->accesses, &checker->table->positions);
}

ws_status_t ws_v8_table_read(const ws_code_t *code, const ws_module_t *module,
                             ws_v8_table_t *out_table, bool *out_fits) {
  *out_table = (ws_v8_table_t){0};
  *out_fits = false;
  checker_t checker = {.module = module, .table = out_table};
  ws_status_t status = code->event.is_proved ? check(&checker, code, out_fits) : WS_OK;
  for (size_t i = 0; i < checker.starts.count; i++) WS_RELEASE(&checker.starts.items[i]);
  WS_RELEASE(&checker.starts);
  return status;
}

void ws_v8_table_release(ws_v8_table_t *table) {
  WS_RELEASE(&table->positions);
  WS_RELEASE(&table->calls);
}

const ws_v8_position_t *ws_v8_position_at(const ws_v8_positions_t *positions,
                                          uint32_t native_offset) {
  size_t low = 0, high = positions->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (positions->items[middle].native_offset <= native_offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low > 0 ? &positions->items[low - 1] : NULL;
}
