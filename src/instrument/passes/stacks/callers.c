#include "instrument/passes/stacks/callers.h"

enum {
  HOST = WS_CONTEXT_HOST << WS_HANDLE_SHIFT,
  UNKNOWN = WS_CONTEXT_UNKNOWN << WS_HANDLE_SHIFT,
  FIRST_HANDLE = WS_FIRST_CONTEXT << WS_HANDLE_SHIFT,
};
enum { EXPECTS_NONE = 0, EXPECTS_ANY = -1 };
// The events of WS_CALLERS_EXPORT.
enum { IMPORT_STARTS, IMPORT_ENDS, WATCHES, IS_ALONE };

static void set(ws_writer_t *code, uint32_t global, int32_t value) {
  ws_emit_i32(code, (uint32_t)value);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, global);
}

static void copy(ws_writer_t *code, ws_opcode_t get, uint32_t from, uint32_t global) {
  ws_emit_indexed(code, get, from);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, global);
}

static void get_whether_call_may_leave(const ws_callers_t *callers, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->expected);
  ws_emit_i32(code, 0);
  ws_emit(code, WS_OP_I32_LT_S);
}

static bool references_reach_outside(const ws_boundary_t *boundary) {
  for (uint32_t i = 0; i < boundary->returns->module->imported_function_count; i++) {
    if (boundary->is_referenced.items[i]) return true;
  }
  return boundary->shares_references;
}

enum { EVENT, VALUE };

static void begin_event(ws_writer_t *code, uint32_t event) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, EVENT);
  ws_emit_i32(code, event);
  ws_emit(code, WS_OP_I32_EQ);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
}

// An import that the module did not call itself, but only exports, changes nothing and gives 0.
static void write_import_events(const ws_callers_t *callers, ws_writer_t *code) {
  begin_event(code, IMPORT_STARTS);
  get_whether_call_may_leave(callers, code);
  ws_emit(code, WS_OP_I32_EQZ);
  ws_emit_indexed(code, WS_OP_BR_IF, 0);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->outer);
  copy(code, WS_OP_GLOBAL_GET, callers->caller, callers->outer);
  ws_emit_arrival(callers, code);
  ws_emit(code, WS_OP_RETURN);
  ws_emit(code, WS_OP_END);

  begin_event(code, IMPORT_ENDS);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, VALUE);
  ws_emit(code, WS_OP_I32_EQZ);
  ws_emit_indexed(code, WS_OP_BR_IF, 0);
  copy(code, WS_OP_LOCAL_GET, VALUE, callers->outer);
  ws_emit_arrival(callers, code);
  ws_emit(code, WS_OP_END);
}

static uint32_t add_host_function(ws_editor_t *editor, const ws_callers_t *callers, int32_t any) {
  static const uint8_t types[] = {WS_TYPE_I32, WS_TYPE_I32};
  ws_writer_t code = {0};
  ws_write_uleb(&code, 0);  // No locals.
  write_import_events(callers, &code);

  begin_event(&code, WATCHES);
  set(&code, callers->outer, HOST);
  ws_emit_arrival(callers, &code);
  ws_emit(&code, WS_OP_END);

  begin_event(&code, IS_ALONE);
  ws_emit_i32(&code, (uint32_t)EXPECTS_ANY);
  ws_emit_i32(&code, (uint32_t)any);
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, VALUE);
  ws_emit(&code, WS_OP_SELECT);
  ws_emit_indexed(&code, WS_OP_GLOBAL_SET, callers->any);
  ws_emit(&code, WS_OP_END);

  ws_emit_i32(&code, 0);
  ws_emit(&code, WS_OP_END);
  uint32_t type = ws_editor_add_type(editor, (ws_bytes_t){types, 2}, (ws_bytes_t){types, 1});
  uint32_t function = ws_editor_add_function(editor, type, &code);
  ws_writer_release(&code);
  return function;
}

ws_callers_t ws_callers_add(ws_editor_t *editor, const ws_boundary_t *boundary,
                            const ws_slot_map_t *slots, const ws_context_table_t *table,
                            bool runs_alone) {
  bool can_leave =
      boundary->returns->module->imported_function_count > 0 || boundary->shares_references;
  int32_t any = runs_alone || !references_reach_outside(boundary) ? EXPECTS_ANY : WS_MAY_LEAVE;
  ws_callers_t callers = {.boundary = boundary, .runs_alone = runs_alone};
  callers.caller = ws_editor_add_i32_global(editor, HOST);
  callers.expected = ws_editor_add_i32_global(editor, EXPECTS_NONE);
  callers.outside = ws_editor_add_i32_global(editor, HOST);
  callers.outer = ws_editor_add_i32_global(editor, can_leave && !runs_alone ? UNKNOWN : HOST);
  callers.any = ws_editor_add_i32_global(editor, (uint32_t)any);
  callers.slot_table = slots->table;
  if (slots->table != WS_NONE) {
    callers.slot_function =
        ws_slot_map_add(editor, slots, table->memory, table->spare, callers.expected);
  }
  callers.host_function = add_host_function(editor, &callers, any);
  return callers;
}

void ws_emit_parent(const ws_callers_t *callers, uint32_t function, uint32_t outside_local,
                    ws_writer_t *code) {
  if (!ws_function_is_open(callers->boundary, function)) {
    ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->caller);
    return;
  }
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->expected);
  ws_emit_i32(code, INT32_MAX);
  ws_emit(code, WS_OP_I32_AND);
  ws_emit_i32(code, function + 1);
  ws_emit(code, WS_OP_I32_EQ);
  if (callers->boundary->is_referenced.items[function]) {
    ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->expected);
    ws_emit_i32(code, (uint32_t)EXPECTS_ANY);
    ws_emit(code, WS_OP_I32_EQ);
    ws_emit(code, WS_OP_I32_OR);
  }
  ws_emit_block(code, WS_OP_IF, WS_TYPE_I32);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->outside);
  ws_emit_indexed(code, WS_OP_LOCAL_SET, outside_local);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->caller);
  ws_emit(code, WS_OP_ELSE);
  ws_emit_i32(code, UNKNOWN);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->outside);
  get_whether_call_may_leave(callers, code);
  ws_emit(code, WS_OP_SELECT);
  ws_emit_indexed(code, WS_OP_LOCAL_TEE, outside_local);
  ws_emit(code, WS_OP_END);
}

// A call that traps instead of starting must leave nothing expected that the host could call next.
void ws_emit_call_start(const ws_callers_t *callers, const ws_instruction_t *call, uint32_t local,
                        ws_writer_t *code) {
  copy(code, WS_OP_LOCAL_GET, local, callers->caller);
  if (!ws_call_is_open(callers->boundary, call)) return;
  ws_immediate_t immediate = (ws_immediate_t)ws_opcodes[call->opcode].immediate;
  if (immediate == WS_IMMEDIATE_FUNCTION) {
    bool is_import = call->index < callers->boundary->returns->module->imported_function_count;
    set(code, callers->expected, ((int32_t)call->index + 1) | (is_import ? WS_MAY_LEAVE : 0));
  } else if (callers->runs_alone) {
    set(code, callers->expected, EXPECTS_ANY);
  } else if (immediate != WS_IMMEDIATE_INDIRECT) {
    ws_emit(code, WS_OP_REF_AS_NON_NULL);
    copy(code, WS_OP_GLOBAL_GET, callers->any, callers->expected);
  } else if (call->second == callers->slot_table) {
    ws_emit_indexed(code, WS_OP_CALL, callers->slot_function);
  } else {
    set(code, callers->expected, WS_MAY_LEAVE);
  }
}

void ws_emit_arrival(const ws_callers_t *callers, ws_writer_t *code) {
  set(code, callers->expected, EXPECTS_NONE);
  copy(code, WS_OP_GLOBAL_GET, callers->outer, callers->outside);
}

// An import that called the function may have returned meanwhile, if the function was suspended.
void ws_emit_open_return(const ws_callers_t *callers, uint32_t outside_local, ws_writer_t *code) {
  ws_emit_indexed(code, WS_OP_LOCAL_GET, outside_local);
  ws_emit_indexed(code, WS_OP_GLOBAL_GET, callers->outer);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, outside_local);
  ws_emit_i32(code, FIRST_HANDLE);
  ws_emit(code, WS_OP_I32_LT_U);
  ws_emit(code, WS_OP_SELECT);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, callers->outside);
}
