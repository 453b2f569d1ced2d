#include "instrument/passes/stacks/goroutines.h"

#include "wasm/entries.h"

// The members of a saved context. One whose function is 0 is free.
enum {
  ITS_GOROUTINE = 0,
  ITS_DEPTH = 4,
  ITS_FUNCTION_PLUS_ONE = 8,
  ITS_CONTEXT = 12,
  SAVED_SIZE = 16
};
enum { BUCKET_SIZE = 16 * SAVED_SIZE, BUCKET_COUNT_LOG2 = 16 };
_Static_assert(BUCKET_SIZE << BUCKET_COUNT_LOG2 == WS_GOROUTINES_SIZE, "the buckets fill it");

enum { GO_PC_LOCAL = 0, GO_STACK_TOP = 8, GO_PLACE_IN_ADDRESS = WS_GO_PC_BITS / 8 };
enum { HOST = WS_CONTEXT_HOST << WS_HANDLE_SHIFT, UNKNOWN = WS_CONTEXT_UNKNOWN << WS_HANDLE_SHIFT };

// The first parameters of the three functions.
enum { GOROUTINE, DEPTH, DEFINED };

// Steps for EMIT, on the saved context whose place is in the local SAVED.
#define MEMBER(name) GET(SAVED), ACCESS(I32_LOAD, memory, address + ITS_##name)
#define SET_MEMBER(name, ...) \
  GET(SAVED), __VA_ARGS__, ACCESS(I32_STORE, memory, address + ITS_##name)
#define HAS_THE_KEY                                                                          \
  MEMBER(GOROUTINE), GET(GOROUTINE), OP(I32_EQ), MEMBER(DEPTH), GET(DEPTH), OP(I32_EQ),      \
      OP(I32_AND), MEMBER(FUNCTION_PLUS_ONE), GET(DEFINED), I32(1), OP(I32_ADD), OP(I32_EQ), \
      OP(I32_AND)
#define FIND(finder) GET(GOROUTINE), GET(DEPTH), GET(DEFINED), CALL(finder), SET(SAVED)

static const ws_go_function_t *exit_of(const ws_go_table_t *go) {
  for (size_t i = 0; i < go->functions.count; i++) {
    if (go->functions.items[i].role == WS_GO_EXIT) return &go->functions.items[i];
  }
  return NULL;
}

bool ws_has_goroutines(const ws_go_table_t *go) {
  static const uint8_t types[] = {WS_TYPE_I32, WS_TYPE_I64, WS_TYPE_I64};
  if (!exit_of(go) || go->module->memories.count == 0) return false;
  ws_reader_t reader = ws_module_section_reader(go->module, WS_SECTION_GLOBAL);
  if (ws_read_u32(&reader) != go->module->global_count) return false;
  for (size_t i = 0; i < WS_COUNT_OF(types); i++) {
    if (ws_read_global_type(&reader).code != types[i]) return false;
    ws_read_expression(&reader);
  }
  return !reader.error && !go->module->memories.items[0].limits.is_64_bit;
}

// (goroutine, depth, defined) -> the place that has this key, or else a free one, or else any.
static uint32_t add_finder(ws_editor_t *editor, uint32_t memory, uint32_t address) {
  enum { SAVED = DEFINED + 1, CHOSEN, LOCAL_COUNT };
  ws_writer_t *code = ws_editor_begin_function(editor, LOCAL_COUNT - SAVED, 0);
  EMIT(code, GET(GOROUTINE), I32(0x85ebca6b), OP(I32_MUL), I32(15), OP(I32_ROTL));
  EMIT(code, GET(DEPTH), OP(I32_ADD), I32(0x9e3779b1), OP(I32_MUL));
  EMIT(code, I32(32 - BUCKET_COUNT_LOG2), OP(I32_SHR_U), I32(BUCKET_SIZE), OP(I32_MUL));
  EMIT(code, TEE(SAVED), SET(CHOSEN), LOOP, HAS_THE_KEY, RETURN_IF(GET(SAVED)));
  EMIT(code, GET(CHOSEN), GET(SAVED), MEMBER(FUNCTION_PLUS_ONE), OP(SELECT), SET(CHOSEN));
  EMIT(code, ADD_TO(SAVED, I32(SAVED_SIZE)), GET(SAVED), I32(BUCKET_SIZE - 1), OP(I32_AND));
  EMIT(code, WITH(BR_IF, 0), OP(END), GET(CHOSEN));
  return ws_editor_end_function(editor, WS_I32 WS_I32 WS_I32, WS_I32);
}

// (goroutine, depth, defined, context)
static uint32_t add_saver(ws_editor_t *editor, uint32_t finder, uint32_t memory, uint32_t address) {
  enum { CONTEXT = DEFINED + 1, SAVED };
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  EMIT(code, FIND(finder), SET_MEMBER(GOROUTINE, GET(GOROUTINE)), SET_MEMBER(DEPTH, GET(DEPTH)));
  EMIT(code, SET_MEMBER(FUNCTION_PLUS_ONE, GET(DEFINED), I32(1), OP(I32_ADD)));
  EMIT(code, SET_MEMBER(CONTEXT, GET(CONTEXT)));
  return ws_editor_end_function(editor, WS_I32 WS_I32 WS_I32 WS_I32, "");
}

// (goroutine, depth, defined, pc) -> context. What was never saved is a goroutine's
// first function, whose return address leads to the exit, or that exit itself.
static uint32_t add_resumer(ws_editor_t *editor, const ws_goroutines_t *goroutines, uint32_t finder,
                            uint32_t address) {
  enum { PC = DEFINED + 1, SAVED, ROOT };
  const ws_context_table_t *table = goroutines->table;
  const ws_go_function_t *exit = exit_of(goroutines->go);
  uint32_t memory = table->memory;
  uint32_t exit_defined = exit->index - goroutines->go->module->imported_function_count;
  ws_writer_t *code = ws_editor_begin_function(editor, 2, 0);
  EMIT(code, FIND(finder), HAS_THE_KEY);
  EMIT(code, RETURN_IF(SET_MEMBER(FUNCTION_PLUS_ONE, I32(0)), MEMBER(CONTEXT)));
  EMIT(code, I64(HOST), WITH(GLOBAL_SET, table->key), I32(exit_defined),
       CALL(table->lookup_function));
  EMIT(code, SET(ROOT), GET(DEFINED), I32(exit_defined), OP(I32_EQ), RETURN_IF(GET(ROOT)));
  EMIT(code, GET(ROOT), I32(UNKNOWN), WITH(GLOBAL_GET, goroutines->sp));
  EMIT(code, ACCESS(I32_LOAD, 0, GO_PLACE_IN_ADDRESS), I32(exit->address >> WS_GO_PC_BITS));
  EMIT(code, OP(I32_EQ), GET(PC), OP(I32_EQZ), OP(I32_AND), OP(SELECT));
  EMIT(code, OP(I64_EXTEND_I32_U), WITH(GLOBAL_SET, table->key), GET(DEFINED),
       CALL(table->lookup_function));
  return ws_editor_end_function(editor, WS_I32 WS_I32 WS_I32 WS_I32, WS_I32);
}

ws_goroutines_t ws_goroutines_add(ws_editor_t *editor, const ws_go_table_t *go,
                                  const ws_context_table_t *table, uint32_t address) {
  ws_goroutines_t goroutines = {
      .go = go,
      .table = table,
      .sp = ws_editor_moved(editor, WS_EXTERNAL_GLOBAL, WS_GO_SP_GLOBAL),
      .goroutine = ws_editor_moved(editor, WS_EXTERNAL_GLOBAL, WS_GO_GOROUTINE_GLOBAL)};
  uint32_t finder = add_finder(editor, table->memory, address);
  goroutines.save_function = add_saver(editor, finder, table->memory, address);
  goroutines.resume_function = add_resumer(editor, &goroutines, finder, address);
  return goroutines;
}

// The depth is that of the return address. A resumed function has its frame below that already.
void ws_emit_goroutine_entry(const ws_goroutines_t *goroutines, uint32_t context_local,
                             uint32_t goroutine_local, uint32_t defined, ws_writer_t *code) {
  const ws_context_table_t *table = goroutines->table;
  const ws_go_function_t *function =
      ws_go_function(goroutines->go, goroutines->go->module->imported_function_count + defined);
  uint32_t depth_local = goroutine_local + 1;
  EMIT(code, WITH(GLOBAL_GET, goroutines->goroutine), OP(I32_WRAP_I64));
  EMIT(code, TEE(goroutine_local), ACCESS(I32_LOAD, 0, GO_STACK_TOP),
       WITH(GLOBAL_GET, goroutines->sp));
  EMIT(code, OP(I32_SUB), SET(depth_local));
  EMIT(code, WITH(GLOBAL_GET, table->key), I64(WS_RESUMED_BY_LOOP), OP(I64_NE), IF);
  ws_emit_context_entry(table, context_local, defined, code);
  EMIT(code, OP(ELSE), GET(goroutine_local), GET(depth_local), I32(function->frame_size), I32(0));
  EMIT(code, GET(GO_PC_LOCAL), OP(SELECT), OP(I32_SUB), TEE(depth_local), I32(defined));
  EMIT(code, GET(GO_PC_LOCAL), CALL(goroutines->resume_function), SET(context_local));
  EMIT(code, GET(GO_PC_LOCAL), OP(I32_EQZ), IF, ws_emit_calls(table, context_local, 1, code));
  EMIT(code, OP(END), OP(END));
}

void ws_emit_goroutine_exit(const ws_goroutines_t *goroutines, uint32_t context_local,
                            uint32_t goroutine_local, uint32_t defined, ws_writer_t *code) {
  uint32_t spare_local = goroutine_local + 2;
  EMIT(code, TEE(spare_local), IF, GET(goroutine_local), GET(goroutine_local + 1), I32(defined));
  EMIT(code, GET(context_local), CALL(goroutines->save_function), OP(END), GET(spare_local));
}
