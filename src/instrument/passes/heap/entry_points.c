// The probes of the allocator's own functions.
#include "instrument/passes/heap/plan.h"
#include "instrument/passes/heap/runtime/steps.h"

typedef struct entry_point_t {
  const ws_heap_runtime_t *runtime;
  const ws_type_t *type;
  ws_entry_t entry;
  ws_entry_locals_t locals;
  bool has_frees;
} entry_point_t;

#define IF_OUTERMOST GET(locals.top), MASKED(WS_IN_ALLOCATOR), OP(I32_EQZ), IF
#define OPERAND(kind) emit_operand(&point, WS_OPERAND_##kind, code)
#define HAS(kind) (point.entry.operands[WS_OPERAND_##kind] != 0)

static entry_point_t entry_point_of(const ws_heap_plan_t *plan, uint32_t function,
                                    ws_entry_locals_t locals) {
  return (entry_point_t){&plan->runtime, ws_module_function_type(plan->graph.module, function),
                         plan->allocator.functions.items[function].entry, locals,
                         plan->allocator.traits & WS_HEAP_HAS_FREES};
}

// As an i64, and 0 if the function has none.
static void emit_operand(const entry_point_t *point, ws_operand_t kind, ws_writer_t *code) {
  uint32_t place = point->entry.operands[kind];
  if (!place) {
    EMIT(code, I64(0));
    return;
  }
  EMIT(code, GET(place - 1), WIDEN(ws_type_at(point->type->parameters, place - 1) == WS_TYPE_I32));
}

// A block is freed before the allocator has it, since another thread may get it next. So threads
// that count together free it before a resizing too, and take that back if it fails.
void ws_emit_entry_start(const ws_heap_plan_t *plan, uint32_t function, ws_entry_locals_t locals,
                         ws_writer_t *code) {
  entry_point_t point = entry_point_of(plan, function, locals);
  const ws_heap_runtime_t *runtime = point.runtime;
  ws_role_t role = point.entry.role;
  EMIT(code, IF_OUTERMOST, GET(locals.top), WRITE(entry_top));
  if (ws_gives_block(point.entry)) {
    OPERAND(SIZE);
    if (HAS(COUNT)) EMIT(code, OPERAND(COUNT), OP(I64_MUL));
    EMIT(code, SET(locals.size), OPERAND(PTR), SET(locals.ptr), OPERAND(OUT), SET(locals.out));
    if (runtime->has_arenas) EMIT(code, OPERAND(ARENA), WRITE(arena));
  }
  bool frees =
      role == WS_ROLE_FREES || (role == WS_ROLE_RESIZES && runtime->sharing == WS_TOGETHER);
  if (frees && point.has_frees) EMIT(code, OPERAND(PTR), GET(locals.top), CALL(runtime->freed));
  if (role == WS_ROLE_RELEASES && point.has_frees)
    EMIT(code, OPERAND(ARENA), CALL(runtime->released));
  EMIT(code, OP(END));
}

// Leaves the block's address, or 0, in the local `out`.
static void find_block(entry_point_t point, ws_writer_t *code) {
  ws_entry_locals_t locals = point.locals;
  EMIT(code, GET(locals.result), WIDEN(ws_type_at(point.type->results, 0) == WS_TYPE_I32));
  if (HAS(OUT)) {
    bool is_long = point.runtime->module->memories.items[0].limits.is_64_bit;
    EMIT(code, OP(I64_EQZ), WITH(IF, WS_TYPE_I64), GET(locals.out));
    EMIT(code, is_long ? ACCESS(I64_LOAD, 0, 0) : (OP(I32_WRAP_I64), ACCESS(I64_LOAD32_U, 0, 0)));
    EMIT(code, OP(ELSE), I64(0), OP(END));
  }
  EMIT(code, SET(locals.out));
}

void ws_emit_entry_end(const ws_heap_plan_t *plan, uint32_t function, ws_entry_locals_t locals,
                       ws_writer_t *code) {
  entry_point_t point = entry_point_of(plan, function, locals);
  const ws_heap_runtime_t *runtime = point.runtime;
  EMIT(code, TEE(locals.result), IF_OUTERMOST, find_block(point, code));
  if (point.entry.role == WS_ROLE_COPIES_TEXT) {
    EMIT(code, GET(locals.out), CALL(runtime->text_size), SET(locals.size));
  }
  if (point.entry.role == WS_ROLE_RESIZES && point.has_frees) {
    // Null is a failure, unless no bytes were asked for.
    EMIT(code, GET(locals.out), OP(I64_EQZ), GET(locals.size), I64(0), OP(I64_NE), OP(I32_AND));
    if (runtime->sharing == WS_TOGETHER) {
      EMIT(code, IF, GET(locals.ptr), CALL(runtime->restored), OP(END));
    } else {
      EMIT(code, WITH(BR_IF, 0), GET(locals.ptr), GET(locals.top), CALL(runtime->freed));
    }
  }
  if (point.has_frees) {
    EMIT(code, GET(locals.out), GET(locals.size), GET(locals.top), CALL(runtime->allocated));
  } else {
    EMIT(code, GET(locals.out), OP(I64_EQZ), WITH(BR_IF, 0));
    EMIT(code, GET(locals.size), GET(locals.top), CALL(runtime->counted));
  }
  EMIT(code, OP(END));
}
