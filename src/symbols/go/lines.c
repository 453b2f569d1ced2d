#include "symbols/go/lines.h"

#include <ctype.h>

#include "wasm/instruction.h"

// Go inlines a few dozen levels at most.
enum { DEPTH_LIMIT = 200 };

// What is known of one pc.
typedef struct ws_go_point_t {
  const ws_position_t *position;  // NULL if it has none.
  uint32_t pc_of_call;            // If it is inlined.
  uint32_t depth;                 // Of inlining.
  bool is_seen;
} point_t;

typedef struct maker_t {
  ws_go_lines_t *lines;
  const ws_go_function_t *function;
  const char *name;
  const int32_t *files, *numbers, *calls;  // By pc.
  uint32_t pc_count;
  ws_line_rows_t *rows;
} maker_t;

// Only the compiler's own checks lead straight to a call of these.
static const char *const checks[] = {
    "runtime.sigpanic",       "runtime.panicBounds", "runtime.panicIndex",   "runtime.panicSlice",
    "runtime.panicdivide",    "runtime.panicshift",  "runtime.panicdottype", "runtime.growslice",
    "runtime.gcWriteBarrier", "runtime.wbMove",      "runtime.wbZero",
};

// NULL if the text has no end, or the texts so far overlap too much.
static ws_status_t intern(ws_go_lines_t *lines, ws_bytes_t start, const char **out_text) {
  *out_text = NULL;
  if (!start.size) return WS_OK;
  uint32_t id;
  WS_TRY(WS_RESERVE(&lines->texts, lines->texts.count + 1));
  WS_TRY(ws_key_set_add(&lines->text_starts, &start.data, sizeof start.data, &id));
  if (id == lines->texts.count) {
    lines->texts.items[lines->texts.count++] = NULL;
    size_t left = lines->table->memory.count - lines->text_size;
    size_t most = start.size < left ? start.size : left;
    start.size = strnlen((const char *)start.data, most);
    lines->text_size += start.size;
    if (start.size && start.size < most) {
      WS_TRY(ws_strings_intern(&lines->positions->strings, start, &lines->texts.items[id]));
    }
  }
  *out_text = lines->texts.items[id];
  return WS_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): `room` bounds it.
static ws_status_t find_point(const maker_t *maker, uint32_t pc, uint32_t room) {
  ws_go_lines_t *lines = maker->lines;
  point_t *point = &lines->points.items[pc];
  if (point->is_seen) return WS_OK;
  point->is_seen = true;
  if (maker->files[pc] < 0 || maker->numbers[pc] < 0) return WS_OK;
  ws_position_t position = {.function = maker->name, .line = (uint32_t)maker->numbers[pc]};
  WS_TRY(intern(lines, ws_go_file(lines->table, maker->function, (uint32_t)maker->files[pc]),
                &position.file));
  if (maker->calls[pc] >= 0) {
    ws_bytes_t callee = ws_go_inlined_callee(lines->table, maker->function,
                                             (uint32_t)maker->calls[pc], &point->pc_of_call);
    WS_TRY(intern(lines, callee, &position.function));
    if (!position.function || point->pc_of_call >= maker->pc_count || room == 0) return WS_OK;
    WS_TRY(find_point(maker, point->pc_of_call, room - 1));
    const point_t *call = &lines->points.items[point->pc_of_call];
    if (!call->position || call->depth == DEPTH_LIMIT) return WS_OK;
    position.inlined_at = call->position;
    point->depth = call->depth + 1;
  }
  return position.file ? ws_positions_intern(lines->positions, position, &point->position) : WS_OK;
}

static const ws_position_t *position_of(const maker_t *maker, uint32_t pc) {
  return pc < maker->pc_count ? maker->lines->points.items[pc].position : NULL;
}

// The position of the piece's last pc, in the innermost function that holds all of its pcs.
static const ws_position_t *common_position(const maker_t *maker, const ws_go_piece_t *piece) {
  const point_t *points = maker->lines->points.items;
  uint32_t common = piece->last_pc;
  if (!position_of(maker, common)) return NULL;
  for (uint32_t pc = piece->first_pc; pc < piece->last_pc; pc++) {
    uint32_t other = pc;
    while (points[other].position && maker->calls[other] != maker->calls[common] &&
           points[common].depth > 0) {
      uint32_t *deeper = points[other].depth > points[common].depth ? &other : &common;
      *deeper = points[*deeper].pc_of_call;
    }
  }
  return points[common].position;
}

static ws_status_t add_row(const maker_t *maker, uint32_t offset, const ws_position_t *position,
                           ws_row_reach_t reach) {
  ws_line_rows_t *rows = maker->rows;
  if (rows->count && offset < rows->items[rows->count - 1].offset) return WS_OK;
  if (rows->count && offset == rows->items[rows->count - 1].offset) rows->count--;
  const ws_line_row_t *last = rows->count ? &rows->items[rows->count - 1] : NULL;
  if (last && last->position == position && last->reach == reach) return WS_OK;
  return WS_PUSH(rows, (ws_line_row_t){offset, reach, position});
}

// Each pc within a piece ends in an instruction that has its position, and that runs as often as
// the piece. Nothing says which, so one that engines compile to nothing stands for it. Coverage
// then knows that the line has run, and it gains no time.
static ws_status_t add_inner_pcs(const maker_t *maker, const ws_go_piece_t *piece,
                                 const ws_position_t *common) {
  ws_bytes_t bytes = maker->lines->table->module->bytes;
  ws_reader_t reader = ws_reader_at((ws_bytes_t){bytes.data, piece->last}, piece->offset);
  uint32_t pc = piece->first_pc;
  for (ws_instruction_t next = {0}; pc < piece->last_pc && ws_read_instruction(&reader, &next);) {
    if (ws_opcodes[next.opcode].flow != WS_FLOW_CONTINUES && next.opcode != WS_OP_CALL) break;
    if (next.opcode != WS_OP_LOCAL_GET && next.opcode != WS_OP_NOP) continue;
    while (pc < piece->last_pc && (!position_of(maker, pc) || position_of(maker, pc) == common))
      pc++;
    if (pc == piece->last_pc) break;
    WS_TRY(add_row(maker, next.offset, position_of(maker, pc++), WS_REACHES_ALL));
    WS_TRY(add_row(maker, next.offset + next.size, common, WS_REACHES_ALL));
  }
  return WS_OK;
}

static bool starts_with_check(const maker_t *maker, const ws_go_piece_t *piece) {
  const ws_go_function_t *callee = ws_go_function(maker->lines->table, piece->callee);
  for (size_t i = 0; callee && i < WS_COUNT_OF(checks); i++) {
    if (ws_bytes_start_with(callee->name, ws_bytes_of(checks[i]))) return true;
  }
  return false;
}

static bool leads_to_check(const maker_t *maker, uint32_t pc) {
  const ws_go_code_t *code = &maker->lines->code;
  size_t at = WS_COUNT_BELOW(code->pieces.items, code->pieces.count, first_pc, pc);
  if (at == code->pieces.count || code->pieces.items[at].first_pc != pc) return false;
  return !code->pieces.items[at].fork && starts_with_check(maker, &code->pieces.items[at]);
}

// Such a branch is none of the source's.
static bool is_check(const maker_t *maker, const ws_go_piece_t *piece) {
  if (piece->has_call || piece->targets[0] == WS_NONE) return true;
  uint32_t other = piece->targets[1] != WS_NONE ? piece->targets[1] : piece->last_pc + 1;
  return leads_to_check(maker, piece->targets[0]) || leads_to_check(maker, other);
}

static ws_status_t add_piece(const maker_t *maker, ws_go_piece_t piece) {
  if (piece.last_pc >= maker->pc_count) piece.last_pc = maker->pc_count - 1;
  // The prologue has a pc of its own.
  if (piece.first_pc == 0 && piece.last_pc > 0 && maker->function->frame_size) piece.first_pc = 1;
  const ws_position_t *common = common_position(maker, &piece);
  const ws_position_t *last = position_of(maker, piece.last_pc);
  WS_TRY(add_row(maker, piece.offset, common, WS_REACHES_ALL));
  WS_TRY(add_inner_pcs(maker, &piece, common));
  WS_TRY(add_row(maker, piece.last, last, WS_REACHES_ALL));
  if (piece.fork && is_check(maker, &piece))
    return add_row(maker, piece.fork, last, WS_REACHES_NONE);
  return piece.unwind ? add_row(maker, piece.unwind, last, WS_REACHES_NONE) : WS_OK;
}

static ws_status_t add_calls_alone(const maker_t *maker, const ws_position_t *start) {
  const ws_go_code_t *code = &maker->lines->code;
  const ws_position_t *no_line = NULL;
  WS_TRY(ws_positions_intern(maker->lines->positions,
                             (ws_position_t){.file = start->file, .function = start->function},
                             &no_line));
  const ws_module_t *module = maker->lines->table->module;
  const ws_body_t *body = ws_module_body(module, maker->function->index);
  ws_reader_t reader = ws_reader_of(ws_module_code(module, *body), body->offset, NULL);
  ws_read_locals(&reader);
  for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
    bool is_call = ws_opcodes[next.opcode].flow == WS_FLOW_CALLS;
    const ws_go_call_t *call = is_call ? ws_go_call_at(code, next.offset) : NULL;
    const ws_position_t *position = !call             ? no_line
                                    : call->return_pc ? position_of(maker, call->return_pc - 1)
                                                      : start;
    WS_TRY(add_row(maker, next.offset, position, WS_REACHES_ALL));
  }
  return WS_OK;
}

static ws_status_t add_rows(const maker_t *maker) {
  ws_go_lines_t *lines = maker->lines;
  const ws_position_t *start = ws_outermost_position(position_of(maker, 0));
  if (!start) return WS_OK;
  ws_position_t head = *start;
  uint32_t start_line = ws_go_start_line(lines->table, maker->function);
  if (start_line) head.line = start_line;
  WS_TRY(ws_positions_intern(lines->positions, head, &start));
  // Every jump goes through the br_table, so that runs more often than the function's first line.
  uint32_t offset = ws_module_body(lines->table->module, maker->function->index)->offset;
  WS_TRY(add_row(maker, offset, start, WS_REACHES_NONE));
  if (!lines->code.start) return add_calls_alone(maker, start);
  for (size_t i = 0; i < lines->code.pieces.count; i++) {
    WS_TRY(add_piece(maker, lines->code.pieces.items[i]));
  }
  return add_row(maker, lines->code.end, start, WS_REACHES_NONE);
}

ws_status_t ws_go_rows(ws_go_lines_t *lines, uint32_t index, ws_line_rows_t *inout_rows) {
  const ws_go_table_t *table = lines->table;
  maker_t maker = {lines, ws_go_function(table, index), .rows = inout_rows};
  if (!maker.function) return WS_OK;
  // Nearly every pc has a byte of the br_table.
  enum { SPARE_PCS = 16 };
  size_t limit = (size_t)ws_module_body(table->module, index)->size + SPARE_PCS;
  if (limit > 1 << WS_GO_PC_BITS) limit = 1 << WS_GO_PC_BITS;
  WS_TRY(WS_RESERVE(&lines->series, 3 * limit));
  int32_t *series = lines->series.items;
  size_t count = ws_go_read_series(table, maker.function, WS_GO_LINES, limit, series);
  if (count == 0) return WS_OK;
  ws_go_read_series(table, maker.function, WS_GO_FILES, count, series + count);
  ws_go_read_series(table, maker.function, WS_GO_INLINED_CALLS, count, series + 2 * count);
  maker.numbers = series;
  maker.files = series + count;
  maker.calls = series + 2 * count;
  maker.pc_count = (uint32_t)count;
  WS_TRY(ws_strings_intern(&lines->positions->strings, maker.function->name, &maker.name));
  lines->points.count = 0;
  WS_TRY(WS_RESIZE(&lines->points, count));
  for (uint32_t pc = 0; pc < count; pc++) WS_TRY(find_point(&maker, pc, DEPTH_LIMIT));
  WS_TRY(ws_go_code_read(&lines->code, table, maker.function));
  return add_rows(&maker);
}

// The compiler makes up the others, such as main.init, main.init.0 and main.f.gowrap1.
static bool is_declared(ws_bytes_t name) {
  static const char init[] = ".init";
  size_t size = strlen(init);
  return name.size > size && isalpha(name.data[name.size - 1]) &&
         memcmp(name.data + name.size - size, init, size) != 0;
}

static ws_status_t add_clue(ws_go_lines_t *lines, const ws_go_function_t *function) {
  int32_t number, call;
  ws_go_read_series(lines->table, function, WS_GO_FILES, 1, &number);
  ws_go_read_series(lines->table, function, WS_GO_INLINED_CALLS, 1, &call);
  // One that starts with inlined code starts in the callee's file.
  if (!is_declared(function->name) || number < 0 || call >= 0) return WS_OK;
  const char *file;
  WS_TRY(intern(lines, ws_go_file(lines->table, function, (uint32_t)number), &file));
  ws_landmark_t landmark = {ws_go_start_line(lines->table, function), WS_GO_DECLARATION};
  return ws_clues_add_landmark(&lines->clues, file, landmark);
}

ws_status_t ws_go_clues(ws_go_lines_t *lines, const char *file, const ws_file_clues_t **out_clues) {
  for (size_t i = 0; !lines->has_clues && i < lines->table->functions.count; i++) {
    WS_TRY(add_clue(lines, &lines->table->functions.items[i]));
  }
  lines->has_clues = true;
  *out_clues = ws_clues_of(&lines->clues, file);
  return WS_OK;
}

void ws_go_lines_release(ws_go_lines_t *lines) {
  ws_clues_release(&lines->clues);
  ws_key_set_release(&lines->text_starts);
  WS_RELEASE(&lines->texts);
  ws_go_code_release(&lines->code);
  WS_RELEASE(&lines->series);
  WS_RELEASE(&lines->points);
}
