#include "instrument/passes/stacks/callers.h"

enum {
  OUTER = 0,  // Only as a stand-in.
  HOST = WS_CONTEXT_HOST << WS_HANDLE_SHIFT,
  UNKNOWN = WS_CONTEXT_UNKNOWN << WS_HANDLE_SHIFT,
  FIRST_HANDLE = WS_FIRST_CONTEXT << WS_HANDLE_SHIFT,
};

// Steps for EMIT, on the globals of `callers`.
#define READ(global) WITH(GLOBAL_GET, callers->global)
#define WRITE(global) WITH(GLOBAL_SET, callers->global)
#define CALL_MAY_LEAVE READ(expected), I32(0), OP(I32_LT_S)
#define ARRIVE ws_emit_arrival(callers, code)
#define OPEN_RETURNS(access) \
  ACCESS(access, callers->table->memory, callers->table->records + WS_FIELD_OPEN_RETURNS)

bool ws_references_reach_outside(const ws_boundary_t *boundary) {
  for (uint32_t i = 0; i < boundary->returns->module->imported_function_count; i++) {
    if (boundary->is_referenced.items[i]) return true;
  }
  return boundary->shares_references;
}

// What the host keeps during an import is the number of `outer` and, above that, `depth`. The site
// of `outer` waits in memory, by depth. The last place there always has 0.
enum { DEPTH_SHIFT = 22 };
_Static_assert(WS_FIRST_CONTEXT + WS_CONTEXT_SITE_LIMIT + WS_CONTEXT_LIMIT + WS_DEFINITION_LIMIT <=
                   1 << DEPTH_SHIFT,
               "numbers fit below the depth");
#define SITE_PLACE READ(depth), I32(sizeof(uint32_t)), OP(I32_MUL)

static void start_import(const ws_callers_t *callers, ws_writer_t *code) {
  const ws_context_table_t *table = callers->table;
  EMIT(code, READ(outer), I32(WS_HANDLE_SHIFT), OP(I32_SHR_U));
  EMIT(code, READ(depth), I32(DEPTH_SHIFT), OP(I32_SHL), OP(I32_OR));
  EMIT(code, READ(depth), I32(WS_IMPORT_DEPTH_LIMIT), OP(I32_LT_U), IF);
  EMIT(code, SITE_PLACE, READ(outer_site), ACCESS(I32_STORE, table->memory, table->import_sites));
  EMIT(code, READ(depth), I32(1), OP(I32_ADD), WRITE(depth), OP(END));
  EMIT(code, ws_emit_key_parent(table, code), WRITE(outer), ws_emit_key_site(table, code),
       WRITE(outer_site));
}

static void end_import(const ws_callers_t *callers, uint32_t local, ws_writer_t *code) {
  const ws_context_table_t *table = callers->table;
  EMIT(code, GET(local), I32((1 << DEPTH_SHIFT) - 1), OP(I32_AND));
  EMIT(code, I32(WS_HANDLE_SHIFT), OP(I32_SHL), WRITE(outer));
  EMIT(code, GET(local), I32(DEPTH_SHIFT), OP(I32_SHR_U), WRITE(depth));
  EMIT(code, SITE_PLACE, ACCESS(I32_LOAD, table->memory, table->import_sites), WRITE(outer_site));
}

// Once the host has had control, a return that is left cannot be one that a kill cut short.
static void confirm_mistake(const ws_callers_t *callers, ws_writer_t *code) {
  uint32_t memory = callers->table->memory, flags = callers->table->records + WS_FIELD_FLAGS;
  EMIT(code, READ(returned_to), IF, READ(returned_to), READ(returned_to));
  EMIT(code, ACCESS(I32_LOAD, memory, flags), I32(WS_CONTEXT_WAS_MISTAKEN), OP(I32_OR));
  EMIT(code, ACCESS(I32_STORE, memory, flags), OP(END));
}

static uint32_t add_host_function(ws_editor_t *editor, const ws_callers_t *callers, int32_t any) {
  enum { EVENT, VALUE };
  ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
  // An import that the module did not call itself, but only exports, changes nothing and gives 0.
  EMIT(code, GET(EVENT), I32(WS_IMPORT_STARTS), OP(I32_EQ), IF);
  EMIT(code, CALL_MAY_LEAVE, OP(I32_EQZ), WITH(BR_IF, 0));
  EMIT(code, start_import(callers, code), ARRIVE, OP(RETURN), OP(END));

  EMIT(code, GET(EVENT), I32(WS_IMPORT_ENDS), OP(I32_EQ), IF, GET(VALUE), OP(I32_EQZ),
       WITH(BR_IF, 0));
  EMIT(code, confirm_mistake(callers, code), end_import(callers, VALUE, code), ARRIVE, OP(END));

  EMIT(code, GET(EVENT), I32(WS_WATCHES), OP(I32_EQ), IF, I32(HOST), WRITE(outer), ARRIVE, OP(END));

  EMIT(code, GET(EVENT), I32(WS_IS_ALONE), OP(I32_EQ), IF);
  EMIT(code, I32(WS_EXPECTS_ANY), I32(any), GET(VALUE), OP(SELECT), WRITE(any), OP(END), I32(0));
  return ws_editor_end_function(editor, WS_I32 WS_I32, WS_I32);
}

// The stand-in for a caller that is a context says only "outer", since the import that made the
// call may be over by the time of the return, if the function was suspended.
static uint32_t add_enter_function(ws_editor_t *editor, const ws_callers_t *callers) {
  enum { PARENT };
  const ws_context_table_t *table = callers->table;
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  confirm_mistake(callers, code);
  EMIT(code, I32(UNKNOWN), READ(returned_to), I32(table->stand_ins), OP(I32_SUB), TEE(PARENT));
  EMIT(code, READ(outer), GET(PARENT), I32(OUTER), OP(I32_GT_S), OP(SELECT));
  EMIT(code, CALL_MAY_LEAVE, OP(SELECT), TEE(PARENT), OP(I64_EXTEND_I32_U));
  EMIT(code, READ(outer_site), OP(I64_EXTEND_I32_U), I64(WS_SITE_IN_KEY), OP(I64_MUL), OP(I64_ADD));
  EMIT(code, WITH(GLOBAL_SET, table->key));
  EMIT(code, GET(PARENT), I32(OUTER), GET(PARENT), I32(FIRST_HANDLE), OP(I32_LT_U), OP(SELECT));
  EMIT(code, I32(table->stand_ins), OP(I32_ADD));
  return ws_editor_end_function(editor, "", WS_I32);
}

ws_callers_t ws_callers_add(ws_editor_t *editor, const ws_boundary_t *boundary,
                            const ws_slot_map_t *slots, const ws_context_table_t *table,
                            bool runs_alone) {
  bool can_leave =
      boundary->returns->module->imported_function_count > 0 || boundary->shares_references;
  int32_t any =
      runs_alone || !ws_references_reach_outside(boundary) ? WS_EXPECTS_ANY : WS_MAY_LEAVE;
  ws_callers_t callers = {.boundary = boundary, .table = table, .runs_alone = runs_alone};
  callers.expected = ws_editor_add_i32_global(editor, WS_EXPECTS_NONE);
  callers.returned_to = ws_editor_add_i32_global(editor, table->stand_ins + HOST);
  callers.outer = ws_editor_add_i32_global(editor, can_leave && !runs_alone ? UNKNOWN : HOST);
  callers.outer_site = ws_editor_add_i32_global(editor, 0);
  callers.depth = ws_editor_add_i32_global(editor, 0);
  callers.any = ws_editor_add_i32_global(editor, (uint32_t)any);
  callers.slot_table = slots->table;
  if (slots->table != WS_NONE) {
    callers.slot_function =
        ws_slot_map_add(editor, slots, table->memory, table->spare, callers.expected);
  }
  callers.enter_function = add_enter_function(editor, &callers);
  callers.host_function = add_host_function(editor, &callers, any);
  return callers;
}

void ws_emit_open_entry(const ws_callers_t *callers, uint32_t function, uint32_t destination_local,
                        ws_writer_t *code) {
  EMIT(code, READ(expected), I32(INT32_MAX), OP(I32_AND), I32(function + 1), OP(I32_EQ));
  if (callers->boundary->is_referenced.items[function]) {
    EMIT(code, READ(expected), I32(WS_EXPECTS_ANY), OP(I32_EQ), OP(I32_OR));
  }
  if (callers->runs_alone) {
    EMIT(code, OP(I32_EQZ), IF, CALL(callers->enter_function), OP(DROP), OP(END));
    return;
  }
  EMIT(code, WITH(IF, WS_TYPE_I32), READ(returned_to));
  if (callers->has_goroutines) {
    EMIT(code, I32(callers->table->stand_ins + OUTER));
  } else {
    ws_emit_key_parent(callers->table, code);
  }
  EMIT(code, READ(returned_to), OP(SELECT), OP(ELSE), CALL(callers->enter_function), OP(END));
  EMIT(code, SET(destination_local));
}

// A call that traps instead of starting must leave nothing expected that the host could call next.
void ws_emit_expectation(const ws_callers_t *callers, const ws_instruction_t *call,
                         ws_writer_t *code) {
  ws_immediate_t immediate = (ws_immediate_t)ws_opcodes[call->opcode].immediate;
  if (immediate == WS_IMMEDIATE_FUNCTION) {
    bool is_import = call->index < callers->boundary->returns->module->imported_function_count;
    EMIT(code, I32(((int32_t)call->index + 1) | (is_import ? WS_MAY_LEAVE : 0)), WRITE(expected));
  } else if (callers->runs_alone) {
    EMIT(code, I32(WS_EXPECTS_ANY), WRITE(expected));
  } else if (immediate != WS_IMMEDIATE_INDIRECT) {
    EMIT(code, OP(REF_AS_NON_NULL), READ(any), WRITE(expected));
  } else if (call->second == callers->slot_table) {
    EMIT(code, CALL(callers->slot_function));
  } else {
    EMIT(code, I32(WS_MAY_LEAVE), WRITE(expected));
  }
}

void ws_emit_arrival(const ws_callers_t *callers, ws_writer_t *code) {
  EMIT(code, I32(WS_EXPECTS_NONE), WRITE(expected));
  if (!callers->runs_alone) EMIT(code, I32(0), WRITE(returned_to));
}

void ws_emit_receipt(const ws_callers_t *callers, uint32_t local, ws_writer_t *code) {
  if (!callers->runs_alone) {
    EMIT(code, GET(local), GET(local), OPEN_RETURNS(I32_LOAD16_U));
    EMIT(code, READ(returned_to), GET(local), OP(I32_EQ), OP(I32_SUB), OPEN_RETURNS(I32_STORE16));
  }
  ws_emit_arrival(callers, code);
}

void ws_emit_open_return(const ws_callers_t *callers, uint32_t destination_local,
                         ws_writer_t *code) {
  if (callers->runs_alone) return;
  EMIT(code, GET(destination_local), WRITE(returned_to));
  EMIT(code, GET(destination_local), GET(destination_local), OPEN_RETURNS(I32_LOAD16_U));
  EMIT(code, I32(1), OP(I32_ADD), OPEN_RETURNS(I32_STORE16));
}

// Only a stand-in is passed on. The callee finds any other destination in its key.
void ws_emit_open_tail_call(const ws_callers_t *callers, uint32_t destination_local,
                            ws_writer_t *code) {
  if (callers->runs_alone) return;
  EMIT(code, GET(destination_local), I32(0), GET(destination_local));
  EMIT(code, I32(callers->table->stand_ins), OP(I32_GE_U), OP(SELECT), WRITE(returned_to));
}
