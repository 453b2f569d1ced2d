// Writes a function's frames, and its part of the exchange by which an open function learns whether
// the module called it (see stacks/callers.h).
//
// Each call sets `top` from a local, and none restores it. So neither an exception, nor a longjmp,
// nor a trap can leave a frame behind.
#include "instrument/passes/heap/plan.h"
#include "instrument/passes/heap/runtime/steps.h"
#include "instrument/passes/stacks/callers.h"

enum { ADDED_I32_LOCALS = 4, ADDED_I64_LOCALS = 5 };

// A construct that is open.
typedef struct label_t {
  bool is_handler;  // A catch clause leads to it.
  bool checks_go_stack;
} label_t;

typedef struct body_t {
  const ws_heap_plan_t *plan;
  const ws_heap_runtime_t *runtime;
  const ws_boundary_t *boundary;
  uint32_t function;
  ws_entry_t entry;
  bool has_frame;
  bool has_handlers;
  bool has_exit;             // Its body is in a block, after which comes a probe.
  bool tells_return;         // The same, so that a return to the host shows.
  ws_entry_locals_t locals;  // `top` is its caller's, and so the address of its frame.
  uint32_t ticket_local;
  uint32_t return_top_local;
  uint32_t size_local;  // Of the memory, before an import; or `entry_top`, before a handler.
  ws_writer_t *code;
  const uint8_t *copied;  // What lies before has been written or replaced.
  WS_VECTOR(label_t) labels;
} body_t;

static void copy_up_to(body_t *body, const uint8_t *end) {
  ws_editor_copy_code(body->runtime->editor,
                      (ws_bytes_t){body->copied, (size_t)(end - body->copied)}, body->code);
  body->copied = end;
}

static void write_locals(body_t *body, ws_reader_t *reader, uint32_t own_count) {
  ws_list_t groups = ws_read_locals(reader);
  bool is_entry = ws_is_entry_point(body->entry);
  ws_write_uleb(body->code, (uint64_t)groups.count + 2);
  ws_write_bytes(body->code, groups.bytes);
  const uint8_t added[] = {ADDED_I32_LOCALS, WS_TYPE_I32, is_entry ? ADDED_I64_LOCALS : 1,
                           WS_TYPE_I64};
  ws_write_bytes(body->code, (ws_bytes_t){added, sizeof added});
  body->copied = reader->at;
  uint32_t first_long = own_count + ADDED_I32_LOCALS;
  const ws_type_t *type = ws_module_function_type(body->runtime->module, body->function);
  bool gives_long = ws_type_at(type->results, 0) == WS_TYPE_I64;
  body->ticket_local = own_count + 1;
  body->return_top_local = own_count + 3;
  body->size_local = first_long;
  body->locals = (ws_entry_locals_t){.top = own_count,
                                     .result = gives_long ? first_long + 4 : own_count + 2,
                                     .out = first_long + 3,
                                     .size = first_long + 1,
                                     .ptr = first_long + 2};
}

static void emit_is_expected(const ws_heap_plan_t *plan, uint32_t function, ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = &plan->runtime;
  EMIT(code, READ(expected), MASKED(INT32_MAX), I32(function + 1), OP(I32_EQ));
  if (!plan->graph.flow.boundary.is_referenced.items[function]) return;
  EMIT(code, READ(expected), I32(WS_EXPECTS_ANY), OP(I32_EQ), OP(I32_OR));
}

// An export without parameters and results, such as `_start`, does no work on behalf of its caller.
static uint32_t hint_for_host(const body_t *body) {
  const ws_type_t *type = ws_module_function_type(body->runtime->module, body->function);
  if (!body->plan->allocates.items[body->function]) return 0;
  if (body->entry.role != WS_ROLE_NONE) return WS_HINT_OF_ALLOCATOR;
  bool is_exported = body->plan->graph.nodes.items[body->function].is_exported;
  return is_exported && type->parameters.count + type->results.count > 0
             ? WS_HINT_OF_ALLOCATOR + 1 + body->function
             : 0;
}

static bool is_in_block(const body_t *body) {
  return body->has_exit || body->tells_return;
}

static void write_start(const body_t *body) {
  const ws_heap_runtime_t *runtime = body->runtime;
  ws_writer_t *code = body->code;
  if (ws_function_is_open(body->boundary, body->function)) {
    EMIT(code, emit_is_expected(body->plan, body->function, code), OP(I32_EQZ), IF);
    EMIT(code, I32(hint_for_host(body)), CALL(runtime->enter), OP(END), I32(0), WRITE(expected));
  }
  EMIT(code, READ(top), MASKED(WS_FRAME_MASK | WS_IN_ALLOCATOR));
  EMIT(code, PLUS(WS_AT_FRAMES), SET(body->locals.top));
  if (!runtime->runs_alone) EMIT(code, READ(ticket), SET(body->ticket_local));
  if (ws_is_entry_point(body->entry))
    ws_emit_entry_start(body->plan, body->function, body->locals, code);
  if (body->tells_return) {
    EMIT(code, READ(return_top), GET(body->locals.top), READ(return_top), OP(SELECT));
    EMIT(code, SET(body->return_top_local), I32(0), WRITE(return_top));
  }
  if (!is_in_block(body)) return;
  ws_emit_outer_block(runtime->module, body->function - runtime->module->imported_function_count,
                      code);
}

// Writes its frame, and pushes the top above that.
static void emit_frame(const body_t *body, const ws_instruction_t *instruction) {
  const ws_heap_runtime_t *runtime = body->runtime;
  uint64_t frame = body->entry.role == WS_ROLE_RESUMES
                       ? (uint64_t)WS_AT_RESUMED << 8 * WS_FRAME_RECORD
                       : instruction->offset - runtime->module->code_offset;
  uint32_t top = body->locals.top;
  EMIT(body->code, GET(top));
  if (body->has_frame) EMIT(body->code, I64(frame), STORE64(0), GET(top), PLUS(WS_FRAME_SIZE));
  if (ws_is_entry_point(body->entry)) EMIT(body->code, I32(WS_IN_ALLOCATOR), OP(I32_OR));
}

static void emit_expectation(const body_t *body, const ws_instruction_t *call) {
  const ws_heap_runtime_t *runtime = body->runtime;
  ws_callers_t callers = {.boundary = body->boundary,
                          .runs_alone = runtime->runs_alone,
                          .expected = runtime->expected,
                          .any = runtime->any,
                          .slot_table = runtime->slot_table,
                          .slot_function = runtime->slot};
  ws_emit_expectation(&callers, call, body->code);
}

// Where control may have come back from outside.
static void emit_arrival(const body_t *body) {
  const ws_heap_runtime_t *runtime = body->runtime;
  EMIT(body->code, I32(0), WRITE(expected));
  if (runtime->runs_alone) return;
  EMIT(body->code, READ(ticket), GET(body->ticket_local), OP(I32_NE), IF);
  EMIT(body->code, GET(body->locals.top), GET(body->ticket_local), CALL(runtime->arrive), OP(END));
  EMIT(body->code, SET_WORD(AT_RETURNED, I32(0)));
}

// A catch clause can lead here too.
static void write_end(const body_t *body) {
  const ws_heap_runtime_t *runtime = body->runtime;
  ws_writer_t *code = body->code;
  if (body->has_exit) ws_emit_entry_end(body->plan, body->function, body->locals, code);
  if (body->tells_return) {
    if (body->has_handlers) emit_arrival(body);
    uint32_t top = body->return_top_local;
    EMIT(code, SET_WORD(AT_RETURNED, I32(WS_RETURNED_TO_ALLOCATOR), GET(top), PLUS(-WS_FRAME_SIZE),
                        LOAD(WS_FRAME_RECORD), GET(top), MASKED(WS_IN_ALLOCATOR), OP(SELECT)));
  }
  if (is_in_block(body)) EMIT(code, OP(END));
}

// Emscripten's allocator has JavaScript grow the memory, by an import that takes the wanted size.
static bool may_grow_outside(const body_t *body, const ws_instruction_t *call) {
  const ws_module_t *module = body->runtime->module;
  if (call->opcode != WS_OP_CALL || call->index >= module->imported_function_count) return false;
  const ws_type_t *type = ws_module_function_type(module, call->index);
  return body->plan->is_inside.items[body->function] && module->memories.count &&
         type->parameters.count == 1 && type->results.count == 1;
}

// mimalloc's `new` calls the program's handler, whose frees and blocks are the program's own.
static bool calls_new_handler(const body_t *body, const ws_instruction_t *call) {
  const char *name = body->plan->allocator.functions.items[body->function].name;
  if (call->opcode != WS_OP_CALL_INDIRECT || !body->plan->is_inside.items[body->function] ||
      !name || !ws_bytes_start_with(ws_bytes_of(name), ws_bytes_of("mi_")) ||
      !strstr(name, "new")) {
    return false;
  }
  const ws_type_t *type = &body->runtime->module->types.items[call->index];
  return type->parameters.count + type->results.count == 0;
}

// A tail callee takes its caller's place, unless it is the allocator, which has no frames.
static void write_call(body_t *body, const ws_instruction_t *call, const uint8_t *end) {
  const ws_heap_runtime_t *runtime = body->runtime;
  const ws_allocator_t *allocator = &body->plan->allocator;
  ws_writer_t *code = body->code;
  uint32_t callee = ws_callee_node(&body->plan->graph, call);
  bool is_tail = ws_opcodes[call->opcode].flow == WS_FLOW_TAIL_CALLS;
  bool matters = body->plan->matters.items[callee], is_open = ws_call_is_open(body->boundary, call);
  bool takes_place =
      is_tail && body->has_frame &&
      (callee >= allocator->functions.count || !allocator->functions.items[callee].entry.role);
  if (!matters && !(is_tail && body->has_exit)) return;
  copy_up_to(body, end - call->size);
  if (takes_place) {
    EMIT(code, GET(body->locals.top), WRITE(top));
  } else {
    EMIT(code, emit_frame(body, call), WRITE(top));
  }
  bool leaves_allocator = calls_new_handler(body, call);
  if (leaves_allocator) {
    EMIT(code, READ(entry_top), WIDEN(true), SET(body->size_local));
    EMIT(code, READ(entry_top), READ(top), READ(top), MASKED(WS_IN_ALLOCATOR), OP(SELECT));
    EMIT(code, WRITE(top));
  }
  if (is_open) emit_expectation(body, call);
  if (is_tail && body->tells_return && !body->has_exit) {
    EMIT(code, GET(body->return_top_local), WRITE(return_top));
  }
  bool may_grow = may_grow_outside(body, call);
  if (may_grow) EMIT(code, ws_emit_memory_size(runtime->module, code), SET(body->size_local));
  if (is_tail && body->has_exit) {
    ws_emit(code, call->opcode == WS_OP_RETURN_CALL            ? WS_OP_CALL
                  : call->opcode == WS_OP_RETURN_CALL_INDIRECT ? WS_OP_CALL_INDIRECT
                                                               : WS_OP_CALL_REF);
    ws_write_bytes(code, (ws_bytes_t){body->copied + 1, call->size - 1});
    body->copied = end;
  }
  copy_up_to(body, end);
  if (is_open && (!is_tail || body->has_exit)) emit_arrival(body);
  if (leaves_allocator) EMIT(code, GET(body->size_local), OP(I32_WRAP_I64), WRITE(entry_top));
  if (may_grow) {
    EMIT(code, ws_emit_memory_size(runtime->module, code), GET(body->size_local), OP(I64_SUB));
    EMIT(code, emit_frame(body, call), CALL(runtime->grew));
  }
  if (is_tail && body->has_exit) EMIT(code, WITH(BR, body->labels.count));
}

static label_t *label_at(const body_t *body, uint32_t depth) {
  return depth < body->labels.count ? &body->labels.items[body->labels.count - 1 - depth] : NULL;
}

static void note_handlers(body_t *body, ws_list_t clauses) {
  ws_reader_t reader = ws_reader_of(clauses.bytes, 0, NULL);
  for (uint32_t i = 0; i < clauses.count; i++) {
    label_t *label = label_at(body, ws_read_catch(&reader).label);
    if (label) label->is_handler = true;
  }
}

// A clause can also lead to a loop, whose start is written before that is known.
static ws_status_t open_construct(body_t *body, const ws_instruction_t *instruction,
                                  const uint8_t *end) {
  if (instruction->opcode == WS_OP_TRY_TABLE) note_handlers(body, instruction->list);
  if (instruction->opcode == WS_OP_LOOP && body->has_handlers) {
    copy_up_to(body, end);
    emit_arrival(body);
  }
  return WS_PUSH(&body->labels, (label_t){0});
}

static void close_construct(body_t *body, const uint8_t *end) {
  if (!body->labels.count) return;
  label_t label = body->labels.items[--body->labels.count];
  if (label.is_handler || label.checks_go_stack) copy_up_to(body, end);
  if (label.is_handler) emit_arrival(body);
  if (label.checks_go_stack) ws_emit_go_allocation(body->plan, body->locals, body->code);
}

// Go starts a function again once it has made its stack larger.
static void note_go_stack_check(body_t *body, const ws_instruction_t *call) {
  if (body->entry.role != WS_ROLE_ALLOCATES_IN_GO || call->opcode != WS_OP_CALL ||
      body->plan->allocator.functions.items[call->index].family != WS_FAMILY_GO_STACK) {
    return;
  }
  if (body->labels.count) label_at(body, 0)->checks_go_stack = true;
}

// `end` is where the instruction ends.
static ws_status_t write_instruction(body_t *body, const ws_instruction_t *instruction,
                                     const uint8_t *end) {
  const ws_heap_runtime_t *runtime = body->runtime;
  ws_opcode_t opcode = instruction->opcode;
  unsigned flow = ws_opcodes[opcode].flow;
  if (flow == WS_FLOW_OPENS) return open_construct(body, instruction, end);
  if (flow == WS_FLOW_CLOSES) {
    close_construct(body, end);
  } else if (flow == WS_FLOW_CALLS || flow == WS_FLOW_TAIL_CALLS) {
    note_go_stack_check(body, instruction);
    write_call(body, instruction, end);
  } else if (opcode == WS_OP_CATCH || opcode == WS_OP_CATCH_ALL) {
    copy_up_to(body, end);
    emit_arrival(body);
  } else if (opcode == WS_OP_RETURN && is_in_block(body)) {
    copy_up_to(body, end - instruction->size);
    EMIT(body->code, WITH(BR, body->labels.count));
    body->copied = end;
  } else if (opcode == WS_OP_MEMORY_GROW) {
    copy_up_to(body, end - instruction->size);
    EMIT(body->code, emit_frame(body, instruction), CALL(runtime->first_grow + instruction->index));
    body->copied = end;
  } else if (ws_makes_object(opcode)) {
    copy_up_to(body, end);
    EMIT(body->code, emit_frame(body, instruction), CALL(runtime->made));
  }
  return WS_OK;
}

// If it were to trap, the host could call it next, and be taken for the module.
static void write_plain_body(const ws_heap_plan_t *plan, uint32_t defined, ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = &plan->runtime;
  uint32_t function = runtime->module->imported_function_count + defined;
  ws_bytes_t instructions = ws_editor_copy_locals(runtime->editor, defined, code);
  const ws_call_graph_t *graph = &plan->graph;
  ws_instruction_t call = {WS_OP_CALL_REF,
                           .index = runtime->module->function_types.items[function]};
  if (!runtime->runs_alone && graph->flow.boundary.is_referenced.items[function] &&
      ws_function_is_open(&graph->flow.boundary, function) &&
      plan->matters.items[ws_callee_node(graph, &call)]) {
    EMIT(code, I32(0), READ(expected), emit_is_expected(plan, function, code), OP(SELECT));
    EMIT(code, WRITE(expected));
  }
  ws_editor_copy_code(runtime->editor, instructions, code);
}

static bool has_try_table(ws_reader_t reader) {
  if (!memchr(reader.at, WS_OP_TRY_TABLE, ws_reader_remaining(&reader))) return false;
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (instruction.opcode == WS_OP_TRY_TABLE) return true;
  }
  return false;
}

ws_status_t ws_write_heap_body(const ws_heap_plan_t *plan, uint32_t defined, ws_writer_t *code) {
  const ws_module_t *module = plan->graph.module;
  uint32_t function = module->imported_function_count + defined;
  if (!plan->matters.items[function] || plan->only_forwards.items[function]) {
    write_plain_body(plan, defined, code);
    return WS_OK;
  }
  body_t body = {plan,
                 &plan->runtime,
                 &plan->graph.flow.boundary,
                 function,
                 plan->allocator.functions.items[function].entry,
                 .code = code};
  body.has_frame = body.entry.role == WS_ROLE_NONE || body.entry.role == WS_ROLE_RESUMES;
  body.has_exit = ws_gives_block(body.entry) && body.entry.role != WS_ROLE_ALLOCATES_IN_GO;
  body.tells_return = !plan->runtime.runs_alone && ws_function_is_open(body.boundary, function);
  ws_reader_t reader = ws_body_reader(module, defined);
  uint64_t local_count = ws_local_count(module, defined);
  if (local_count > WS_LOCAL_LIMIT - ADDED_I32_LOCALS - ADDED_I64_LOCALS) {
    ws_reader_fail(&reader, "counting its heap needs more locals than engines allow");
    return ws_body_status(module, defined, &reader);
  }
  write_locals(&body, &reader, (uint32_t)local_count);
  body.has_handlers = !plan->runtime.runs_alone && has_try_table(reader);
  write_start(&body);
  ws_status_t status = WS_OK;
  for (ws_instruction_t instruction; !status && ws_read_instruction(&reader, &instruction);) {
    status = write_instruction(&body, &instruction, reader.at);
  }
  copy_up_to(&body, reader.at);
  write_end(&body);
  WS_RELEASE(&body.labels);
  return status;
}
