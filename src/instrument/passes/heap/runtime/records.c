// Turns frames into records, of which there is one for each distinct stack.
//
// Recursion is folded into an earlier frame with the same site, once the frames since then have
// added no site to the stack. So every function and line of a stack stays in it.
#include "instrument/passes/heap/runtime/steps.h"

// An entry of the cache. An empty one has the parent 0, which is no record.
enum { CACHED_PARENT = 0, CACHED_SITE = 4, CACHED_RECORD = 8, CACHED_SIZE = 16 };
enum { DEPTH_LIMIT = 4000 };

// The parameters of the lookup, and then its locals.
enum { PARENT, SITE, BUCKET, RECORD, IS_NEW, HAS_ADDED, DEPTH, LOCAL_COUNT };

#define HAS_MADE(count) WORD(WS_DATA_COUNTER_COUNT), I32(count), OP(I32_GE_U)
#define HAS_THE_SITE FIELD(RECORD, WS_RECORD_SITE), GET(SITE), OP(I32_EQ)

static void search_bucket(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  EMIT(code, GET(SITE), I32(0x85ebca6b), OP(I32_MUL), GET(PARENT), OP(I32_ADD), I32(0x9e3779b1));
  EMIT(code, OP(I32_MUL), I32(10), OP(I32_SHR_U), MASKED(WS_BUCKETS_SIZE - 4), TEE(BUCKET));
  EMIT(code, LOAD(WS_AT_BUCKETS), SET(RECORD), LOOP, GET(RECORD), IF);
  EMIT(code, FIELD(RECORD, WS_RECORD_PARENT), GET(PARENT), OP(I32_EQ), HAS_THE_SITE, OP(I32_AND));
  EMIT(code, RETURN_IF(GET(RECORD)));
  EMIT(code, FIELD(RECORD, WS_RECORD_LINK), MASKED(~WS_LINK_FLAGS), SET(RECORD), WITH(BR, 1));
  EMIT(code, OP(END), OP(END));
}

static void search_callers(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  EMIT(code, I32(WS_LINK_ADDS_SITE), SET(IS_NEW), I32(0), TEE(HAS_ADDED), SET(DEPTH));
  EMIT(code, GET(PARENT), SET(RECORD), LOOP, GET(RECORD), I32(WS_AT_RECORDS), OP(I32_GE_U), IF);
  EMIT(code, HAS_THE_SITE, IF, GET(HAS_ADDED), OP(I32_EQZ), RETURN_IF(GET(RECORD)));
  EMIT(code, I32(0), SET(IS_NEW), OP(END));
  EMIT(code, FIELD(RECORD, WS_RECORD_LINK), MASKED(WS_LINK_ADDS_SITE), GET(HAS_ADDED), OP(I32_OR));
  EMIT(code, SET(HAS_ADDED), ADD_TO(DEPTH, I32(1)));
  EMIT(code, FIELD(RECORD, WS_RECORD_PARENT), SET(RECORD), WITH(BR, 1), OP(END), OP(END));
}

// The count rises last, so a host that stops the guest anywhere finds only whole records.
static void make_record(const ws_heap_runtime_t *runtime, ws_writer_t *code) {
  EMIT(code, WORD(WS_DATA_COUNTER_COUNT), I32(WS_RECORD_SIZE), OP(I32_MUL), PLUS(WS_AT_RECORDS));
  EMIT(code, SET(RECORD), SET_FIELD(RECORD, WS_RECORD_PARENT, GET(PARENT)));
  EMIT(code, SET_FIELD(RECORD, WS_RECORD_SITE, GET(SITE)));
  EMIT(code,
       SET_FIELD(RECORD, WS_RECORD_LINK, FIELD(BUCKET, WS_AT_BUCKETS), GET(IS_NEW), OP(I32_OR)));
  EMIT(code, SET_FIELD(BUCKET, WS_AT_BUCKETS, GET(RECORD)));
  EMIT(code, SET_WORD(WS_DATA_PAYLOAD_SIZE, WORD(WS_DATA_PAYLOAD_SIZE), PLUS(WS_RECORD_SIZE)));
  EMIT(code, SET_WORD(WS_DATA_COUNTER_COUNT, WORD(WS_DATA_COUNTER_COUNT), PLUS(1)));
}

static uint32_t add_lookup(const ws_heap_runtime_t *runtime) {
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, LOCAL_COUNT - BUCKET, 0);
  EMIT(code, LOOP, search_bucket(runtime, code), search_callers(runtime, code));
  EMIT(code, HAS_MADE(WS_HEAP_STACK_LIMIT), GET(DEPTH), I32(DEPTH_LIMIT), OP(I32_GE_U), OP(I32_OR));
  EMIT(code, GET(PARENT), I32(WS_AT_OVERFLOW), OP(I32_NE), OP(I32_AND));
  EMIT(code, IF, I32(WS_AT_OVERFLOW), SET(PARENT), WITH(BR, 1), OP(END), OP(END));
  EMIT(code, HAS_MADE(WS_HEAP_RECORD_LIMIT), RETURN_IF(I32(WS_AT_OVERFLOW)));
  EMIT(code, make_record(runtime, code), GET(RECORD));
  return ws_editor_end_function(runtime->editor, WS_I32 WS_I32, WS_I32);
}

// Replaces `record` by that of its callee in `frame`. It stands within a loop and two blocks.
static void emit_callee(const ws_heap_runtime_t *runtime, uint32_t record, uint32_t frame,
                        uint32_t entry, bool may_give_up, ws_writer_t *code) {
#define ITS_SITE FIELD(frame, WS_FRAME_SITE)
  EMIT(code, ITS_SITE, I32(0x9e3779b1), OP(I32_MUL), I32(14), OP(I32_SHR_U));
  EMIT(code, GET(record), I32(2), OP(I32_SHR_U), OP(I32_ADD));
  EMIT(code, MASKED(WS_STACK_CACHE_SIZE - CACHED_SIZE), PLUS(WS_AT_STACK_CACHE), TEE(entry));
  EMIT(code, LOAD(CACHED_PARENT), GET(record), OP(I32_XOR));
  EMIT(code, FIELD(entry, CACHED_SITE), ITS_SITE, OP(I32_XOR), OP(I32_OR));
  if (may_give_up) {
    EMIT(code, WITH(BR_IF, 2));
  } else {
    // An entry changes only after the call, which may overflow the stack.
    EMIT(code, IF, SET_FIELD(entry, CACHED_RECORD, GET(record), ITS_SITE, CALL(runtime->lookup)));
    EMIT(code, SET_FIELD(entry, CACHED_PARENT, GET(record)));
    EMIT(code, SET_FIELD(entry, CACHED_SITE, ITS_SITE), OP(END));
  }
  EMIT(code, SET_FIELD(frame, WS_FRAME_RECORD, FIELD(entry, CACHED_RECORD), TEE(record)));
}

// The word before the first frame is that of an unknown caller, so the search always ends.
void ws_emit_record_of(const ws_heap_runtime_t *runtime, uint32_t top, uint32_t record,
                       uint32_t scratch, bool may_give_up, ws_writer_t *code) {
  uint32_t frame = scratch, entry = scratch + 1;
  EMIT(code, GET(top), SET(frame), LOOP, GET(frame), PLUS(-WS_FRAME_SIZE), TEE(frame));
  EMIT(code, LOAD(WS_FRAME_RECORD), TEE(record), OP(I32_EQZ), WITH(BR_IF, 0), OP(END));
  EMIT(code, BLOCK, GET(frame), PLUS(WS_FRAME_SIZE), TEE(frame), GET(top), OP(I32_EQ),
       WITH(BR_IF, 0));
  EMIT(code, LOOP, emit_callee(runtime, record, frame, entry, may_give_up, code));
  EMIT(code, GET(frame), PLUS(WS_FRAME_SIZE), TEE(frame), GET(top), OP(I32_NE), WITH(BR_IF, 0));
  EMIT(code, OP(END), OP(END));
}

// What happens within the allocator is charged to the call of it.
static uint32_t add_record_of(const ws_heap_runtime_t *runtime) {
  enum { TOP, FOUND, SCRATCH };
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, 3, 0);
  EMIT(code, READ(entry_top), GET(TOP), GET(TOP), MASKED(WS_IN_ALLOCATOR), OP(SELECT), SET(TOP));
  EMIT(code, ws_emit_record_of(runtime, TOP, FOUND, SCRATCH, false, code), GET(FOUND));
  return ws_editor_end_function(runtime->editor, WS_I32, WS_I32);
}

void ws_add_records(ws_heap_runtime_t *runtime) {
  static const uint8_t unknown[] = {WS_AT_UNKNOWN & 0xff, WS_AT_UNKNOWN >> 8};
  ws_editor_add_data(runtime->editor, runtime->memory,
                     WS_AT_FRAMES - WS_FRAME_SIZE + WS_FRAME_RECORD,
                     (ws_bytes_t){unknown, sizeof unknown});
  runtime->top = ws_editor_add_i32_global(runtime->editor, WS_AT_FRAMES);
  runtime->entry_top = ws_editor_add_i32_global(runtime->editor, WS_AT_FRAMES);
  runtime->lookup = add_lookup(runtime);
  runtime->record_of = add_record_of(runtime);
}
