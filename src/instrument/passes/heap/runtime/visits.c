// A visit is a call from outside the module. Nothing marks its end, since a trap would skip that.
// The next visit finds out instead: if a call that may leave the module is under way, it may be a
// callback and goes above that call's frames. If not, the last visit is over and it takes its
// place.
//
// A visit that was suspended may so lose its place. Each has a ticket, which its functions look for
// when a call comes back. One that is gone has lost its frames too, and its callers become unknown.
#include "instrument/passes/heap/runtime/steps.h"
#include "instrument/passes/stacks/callers.h"

// A visit. The first in the list stands for none.
enum {
  TICKET = WS_AT_VISITS,
  BASE = TICKET + 4,
  ROOT = BASE + 4,        // A record, or 0 if the frames below the base are its callers.
  IMPORT_TOP = ROOT + 4,  // If the host has said that it is in an import, or else 0.
  VISIT_SIZE = 16,
};

typedef struct visits_t {
  uint32_t current;  // The globals.
  uint32_t clock;
  uint32_t ask;  // The function (top, hint) -> top.
} visits_t;

#define CURRENT WITH(GLOBAL_GET, visits->current)
#define SET_CURRENT WITH(GLOBAL_SET, visits->current)
#define CALL_MAY_LEAVE READ(expected), I32(0), OP(I32_LT_S)
#define SET_FRAME(local, site, ...) \
  SET_FIELD(local, WS_FRAME_SITE, site), SET_FIELD(local, WS_FRAME_RECORD, __VA_ARGS__)

// The host may put a function (hint) -> number in a new table. It gives 0 for no frames.
static ws_status_t add_ask(const ws_heap_runtime_t *runtime, visits_t *visits) {
  static const uint8_t table_of_one_function[] = {0x70, 1, 1, 1};
  enum { TOP, HINT };
  uint32_t table = runtime->module->table_count;
  uint32_t type = ws_editor_add_type(runtime->editor, WS_I32, WS_I32);
  ws_write_bytes(ws_editor_add_entry(runtime->editor, WS_SECTION_TABLE),
                 (ws_bytes_t){table_of_one_function, sizeof table_of_one_function});
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 0, 0);
  EMIT(code, I32(0), WITH(TABLE_GET, table), OP(REF_IS_NULL), RETURN_IF(GET(TOP)));
  EMIT(code, GET(HINT), I32(0), WITH(CALL_INDIRECT, type), ws_write_uleb(code, table), TEE(HINT));
  EMIT(code, OP(I32_EQZ), RETURN_IF(GET(TOP)), GET(HINT), I32(WS_SITE_OF_HOST), OP(I32_OR),
       SET(HINT));
  EMIT(code, SET_FRAME(TOP, GET(HINT), I32(0)), GET(TOP), PLUS(WS_FRAME_SIZE));
  visits->ask = ws_editor_end_function(runtime->editor, WS_I32 WS_I32, WS_I32);
  char name[WS_EXPORT_NAME_SIZE];
  return ws_editor_export_as_free_name(runtime->editor, "__wasmscope_frames", WS_EXTERNAL_TABLE,
                                       table, name);
}

static uint32_t add_name_caller(const ws_heap_runtime_t *runtime, const visits_t *visits) {
  enum { TOP };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 0, 0);
  EMIT(code, CURRENT, LOAD(BASE), I32(WS_FRAME_SIZE), I32(0), CURRENT, LOAD(ROOT), OP(SELECT));
  EMIT(code, OP(I32_ADD), GET(TOP), OP(I32_NE), RETURN_IF(GET(TOP)));
  EMIT(code, GET(TOP), I32(WS_HINT_OF_ALLOCATOR), CALL(visits->ask));
  return ws_editor_end_function(runtime->editor, WS_I32, WS_I32);
}

// A return that no caller has seen went to the host. So the host had made the call.
static void note_mistake(const ws_heap_runtime_t *runtime, uint32_t local, ws_writer_t *code) {
  EMIT(code, WORD(AT_RETURNED), TEE(local), IF);
  EMIT(code, GET(local), I32(WS_RETURNED_TO_ALLOCATOR), OP(I32_EQ), IF);
  EMIT(code, NOTE_MISSED(WS_HEAP_MISSED_CALL), OP(ELSE));
  EMIT(code, SET_FIELD(local, WS_RECORD_LINK, FIELD(local, WS_RECORD_LINK),
                       I32(WS_LINK_WAS_MISTAKEN), OP(I32_OR)));
  EMIT(code, OP(END), SET_WORD(AT_RETURNED, I32(0)), OP(END));
}

// Those of the function that starts a visit.
enum { HINT, START, RECORD, VISIT };

static void choose_place(const ws_heap_runtime_t *runtime, const visits_t *visits,
                         ws_writer_t *code) {
  EMIT(code, CURRENT, SET(VISIT), BLOCK, CALL_MAY_LEAVE, IF);
  EMIT(code, READ(top), SET(START), I32(WS_AT_UNKNOWN), SET(RECORD), WITH(BR, 1), OP(END));
  EMIT(code, FIELD(VISIT, IMPORT_TOP), TEE(START), IF, I32(WS_AT_UNKNOWN), I32(0), GET(START));
  EMIT(code, MASKED(WS_IN_ALLOCATOR), OP(SELECT), SET(RECORD), WITH(BR, 1), OP(END));
  EMIT(code, I32(WS_AT_HOST), SET(RECORD), I32(WS_AT_FRAMES), SET(START));
  EMIT(code, GET(VISIT), OP(I32_EQZ), WITH(BR_IF, 0));
  EMIT(code, FIELD(VISIT, BASE), SET(START), FIELD(VISIT, ROOT), SET(RECORD));
  EMIT(code, ADD_TO(VISIT, I32(-VISIT_SIZE)), OP(END));
  EMIT(code, GET(START), PLUS(WS_FRAME_SIZE - 1), MASKED(-WS_FRAME_SIZE), SET(START));
  // Imports that throw would otherwise fill both lists.
  EMIT(code, GET(START), I32(WS_AT_FRAMES + WS_FRAMES_SIZE / 4), OP(I32_GT_U));
  EMIT(code, GET(VISIT), I32(WS_VISITS_SIZE - VISIT_SIZE), OP(I32_GE_U), OP(I32_OR));
  EMIT(code, IF, I32(0), SET(VISIT), I32(WS_AT_FRAMES), SET(START), I32(WS_AT_UNKNOWN), SET(RECORD),
       OP(END));
}

static uint32_t add_enter(const ws_heap_runtime_t *runtime, const visits_t *visits) {
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, VISIT, 0);
  if (runtime->runs_alone) {
    EMIT(code, I32(WS_AT_HOST), SET(RECORD), I32(WS_AT_FRAMES), SET(START));
  } else {
    EMIT(code, note_mistake(runtime, RECORD, code), I32(WS_NO_FRAMES), WRITE(return_top));
    choose_place(runtime, visits, code);
    EMIT(code, GET(VISIT), PLUS(VISIT_SIZE), TEE(VISIT), SET_CURRENT);
    EMIT(code, WITH(GLOBAL_GET, visits->clock), PLUS(1), WITH(GLOBAL_SET, visits->clock));
    EMIT(code, WITH(GLOBAL_GET, visits->clock), WRITE(ticket),
         SET_FIELD(VISIT, TICKET, READ(ticket)));
    EMIT(code, SET_FIELD(VISIT, BASE, GET(START)), SET_FIELD(VISIT, ROOT, GET(RECORD)));
    EMIT(code, SET_FIELD(VISIT, IMPORT_TOP, I32(0)), I32(0), WRITE(expected));
  }
  EMIT(code, GET(RECORD), IF, SET_FRAME(START, I32(0), GET(RECORD)));
  EMIT(code, ADD_TO(START, I32(WS_FRAME_SIZE)), OP(END));
  if (runtime->asks_host) {
    EMIT(code, GET(HINT), IF, GET(START), GET(HINT), CALL(visits->ask), SET(START), OP(END));
  }
  EMIT(code, GET(START), WRITE(top));
  return ws_editor_end_function(runtime->editor, WS_I32, "");
}

// Sets the local `visit` to the one with that ticket, or to none.
static void find_visit(const ws_heap_runtime_t *runtime, const visits_t *visits, uint32_t ticket,
                       uint32_t visit, ws_writer_t *code) {
  EMIT(code, CURRENT, SET(visit), BLOCK, LOOP, GET(visit), OP(I32_EQZ), WITH(BR_IF, 1));
  EMIT(code, FIELD(visit, TICKET), GET(ticket), OP(I32_EQ), WITH(BR_IF, 1));
  EMIT(code, ADD_TO(visit, I32(-VISIT_SIZE)), WITH(BR, 0), OP(END), OP(END));
}

static void go_back_to(const ws_heap_runtime_t *runtime, const visits_t *visits, uint32_t ticket,
                       uint32_t visit, ws_writer_t *code) {
  EMIT(code, GET(visit), SET_CURRENT, GET(ticket), WRITE(ticket));
  EMIT(code, SET_FIELD(visit, IMPORT_TOP, I32(0)));
}

static uint32_t add_arrive(const ws_heap_runtime_t *runtime, const visits_t *visits) {
  enum { TOP, OWN_TICKET, OWN_VISIT };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 0);
  note_mistake(runtime, OWN_VISIT, code);
  find_visit(runtime, visits, OWN_TICKET, OWN_VISIT, code);
  EMIT(code, GET(OWN_VISIT), OP(I32_EQZ), IF, I32(VISIT_SIZE), SET(OWN_VISIT));
  EMIT(code, SET_FIELD(OWN_VISIT, TICKET, GET(OWN_TICKET)),
       SET_FIELD(OWN_VISIT, BASE, I32(WS_AT_FRAMES)));
  EMIT(code, SET_FIELD(OWN_VISIT, ROOT, I32(WS_AT_HOST)), GET(TOP), MASKED(-WS_FRAME_SIZE),
       SET(TOP));
  EMIT(code, LOOP, GET(TOP), I32(WS_AT_FRAMES), OP(I32_GT_U), IF, ADD_TO(TOP, I32(-WS_FRAME_SIZE)));
  EMIT(code, SET_FRAME(TOP, I32(0), I32(WS_AT_UNKNOWN)), WITH(BR, 1), OP(END), OP(END), OP(END));
  go_back_to(runtime, visits, OWN_TICKET, OWN_VISIT, code);
  return ws_editor_end_function(runtime->editor, WS_I32 WS_I32, "");
}

// What the host keeps during an import is the ticket.
static uint32_t add_tell(const ws_heap_runtime_t *runtime, const visits_t *visits, int32_t any) {
  enum { EVENT, VALUE, FOUND };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 1, 0);
  EMIT(code, GET(EVENT), I32(WS_IMPORT_STARTS), OP(I32_EQ), CALL_MAY_LEAVE, OP(I32_AND), IF);
  EMIT(code, CURRENT, READ(top), STORE(IMPORT_TOP), I32(0), WRITE(expected), READ(ticket),
       OP(RETURN));
  EMIT(code, OP(END));

  EMIT(code, GET(EVENT), I32(WS_IMPORT_ENDS), OP(I32_EQ), IF, note_mistake(runtime, FOUND, code));
  EMIT(code, find_visit(runtime, visits, VALUE, FOUND, code), GET(FOUND), IF);
  EMIT(code, go_back_to(runtime, visits, VALUE, FOUND, code), I32(0), WRITE(expected), OP(END),
       OP(END));

  EMIT(code, GET(EVENT), I32(WS_IS_ALONE), OP(I32_EQ), IF);
  EMIT(code, I32(WS_EXPECTS_ANY), I32(any), GET(VALUE), OP(SELECT), WRITE(any), OP(END), I32(0));
  return ws_editor_end_function(runtime->editor, WS_I32 WS_I32, WS_I32);
}

ws_status_t ws_add_visits(ws_heap_runtime_t *runtime, const ws_boundary_t *boundary,
                          const ws_slot_map_t *slots) {
  ws_editor_t *editor = runtime->editor;
  int32_t any = ws_references_reach_outside(boundary) ? WS_MAY_LEAVE : WS_EXPECTS_ANY;
  visits_t visits = {.current = ws_editor_add_i32_global(editor, 0)};
  visits.clock = ws_editor_add_i32_global(editor, 0);
  runtime->expected = ws_editor_add_i32_global(editor, 0);
  runtime->any = ws_editor_add_i32_global(editor, (uint32_t)any);
  runtime->ticket = ws_editor_add_i32_global(editor, 0);
  runtime->return_top = ws_editor_add_i32_global(editor, 0);
  if (runtime->asks_host) {
    WS_TRY(add_ask(runtime, &visits));
    runtime->name_caller = add_name_caller(runtime, &visits);
  }
  runtime->enter = add_enter(runtime, &visits);
  if (runtime->runs_alone) return WS_OK;
  runtime->slot_table = slots->table;
  if (slots->table != WS_NONE) {
    runtime->slot = ws_slot_map_add(editor, slots, runtime->memory, WS_AT_SLOTS, runtime->expected);
  }
  runtime->arrive = add_arrive(runtime, &visits);
  char name[WS_EXPORT_NAME_SIZE];
  return ws_editor_export_as_free_name(editor, WS_CALLERS_EXPORT, WS_EXTERNAL_FUNCTION,
                                       add_tell(runtime, &visits, any), name);
}
