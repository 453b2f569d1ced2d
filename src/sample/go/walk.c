#include "sample/go/walk.h"

enum {
  WORD = WS_GO_WORD_SIZE,
  EXIT_DEPTH = 64,  // The return address of a goroutine's first function is so near the top.
  // V8 only estimates which inlined function the innermost instruction is of.
  INLINED_LIMIT = 3,
};

typedef struct walk_t {
  ws_go_walker_t *walker;
  const ws_go_frame_t *frames;
  ws_goroutine_t goroutine;
  ws_bytes_t stack;
} walk_t;

// 0 outside the copy.
static uint64_t word_at(const walk_t *walk, uint64_t address) {
  ws_reader_t reader = ws_reader_at(walk->stack, address + WORD - walk->goroutine.sp);
  return ws_read_fixed(&reader, WORD);
}

// NULL if memory runs out.
static const ws_go_code_t *code_of(ws_go_walker_t *walker, const ws_go_function_t *function) {
  if (WS_RESIZE(&walker->codes, walker->table.functions.count)) return NULL;
  ws_go_code_t **code = &walker->codes.items[function - walker->table.functions.items];
  if (*code) return *code;
  *code = calloc(1, sizeof **code);
  if (!*code || ws_go_code_read(*code, &walker->table, function)) return NULL;
  WS_RELEASE(&(*code)->pieces);
  return *code;
}

static ws_status_t find_call(ws_go_walker_t *walker, const ws_go_function_t *function,
                             uint64_t address, ws_go_call_t *out_call) {
  uint32_t id = ws_key_set_find(&walker->addresses, &address, sizeof address);
  if (id != WS_NONE) {
    *out_call = walker->calls.items[id];
    return WS_OK;
  }
  const ws_go_code_t *code = code_of(walker, function);
  if (!code) return ws_out_of_memory();
  *out_call = (ws_go_call_t){WS_NONE, WS_NONE, 0};
  for (size_t i = 0; i < code->calls.count; i++) {
    if (function->address + code->calls.items[i].return_pc == address)
      *out_call = code->calls.items[i];
  }
  WS_TRY(WS_PUSH(&walker->calls, *out_call));
  return ws_key_set_add(&walker->addresses, &address, sizeof address, &id);
}

// A function may also have been jumped to, or have been called by the host in the place of another.
static ws_status_t can_lead_to(ws_go_walker_t *walker, ws_go_call_t call,
                               const ws_go_function_t *callee, bool *out_can) {
  *out_can = call.callee == WS_NONE || call.callee == callee->index || callee->is_exported ||
             ws_bytes_are(callee->name, "runtime.handleEvent");
  const ws_go_function_t *called = ws_go_function(&walker->table, call.callee);
  if (*out_can || !called) return WS_OK;
  const ws_go_code_t *code = code_of(walker, called);
  if (!code) return ws_out_of_memory();
  *out_can = code->jumps_away;
  return WS_OK;
}

// `at` is where the resumed function has its return address.
static ws_status_t walk_callers(const walk_t *walk, uint64_t at, ws_go_frames_t *callers,
                                ws_go_walk_t *out_result) {
  ws_go_walker_t *walker = walk->walker;
  uint64_t copy_end = walk->goroutine.sp - WORD + walk->stack.size;
  *out_result = WS_GO_WALK_FAILED;
  callers->count = 0;
  for (const ws_go_function_t *callee = walk->frames[0].function; at < walk->goroutine.top;) {
    if (at >= copy_end) {
      if (callers->count > 0) *out_result = WS_GO_WALK_CUT;
      return WS_OK;
    }
    uint64_t address = word_at(walk, at);
    const ws_go_function_t *caller = ws_go_function_at(&walker->table, address);
    if (!caller) return WS_OK;
    ws_go_call_t call;
    WS_TRY(find_call(walker, caller, address, &call));
    if (caller->role == WS_GO_EXIT) {
      if (walk->goroutine.top - at <= EXIT_DEPTH) *out_result = WS_GO_WALK_WHOLE;
      return WS_PUSH(callers, (ws_go_frame_t){caller, call.offset});
    }
    bool fits = false;
    if (call.offset != WS_NONE) WS_TRY(can_lead_to(walker, call, callee, &fits));
    if (!fits) return WS_OK;
    WS_TRY(WS_PUSH(callers, (ws_go_frame_t){caller, call.offset}));
    at += WORD + (uint64_t)caller->frame_size;
    callee = caller;
  }
  return WS_OK;
}

// From where `frames[leaf]` has its return address to where the first has. Gives 0 if the copy
// disagrees, and counts the return addresses that agree.
static ws_status_t climb(const walk_t *walk, size_t leaf, uint64_t *inout_at, size_t *out_checked) {
  *out_checked = 0;
  for (size_t i = leaf; i-- > 0 && *inout_at;) {
    const ws_go_function_t *function = walk->frames[i].function,
                           *callee = walk->frames[i + 1].function;
    if (!function) continue;
    const ws_go_code_t *code = code_of(walk->walker, function);
    if (!code) return ws_out_of_memory();
    const ws_go_call_t *call = ws_go_call_at(code, walk->frames[i].offset);
    if (call) {
      bool agrees = word_at(walk, *inout_at) == function->address + call->return_pc;
      *inout_at = agrees ? *inout_at + WORD + (call->return_pc ? function->frame_size : 0) : 0;
      ++*out_checked;
    } else if (walk->frames[i].offset == WS_NONE) {
      *inout_at = 0;
    } else if (!callee || !callee->is_resumable) {
      *inout_at += function->frame_size;  // One that jumps has given its frame up.
    }
  }
  return WS_OK;
}

// What the innermost function has done to the stack pointer.
typedef enum state_t { IN_BODY, CALLING, RETURNING, WITHOUT_FRAME } state_t;

// A return address of its own lies at the stack pointer while it calls, and below that afterwards.
static bool may_be_so(const walk_t *walk, const ws_go_function_t *function, state_t state) {
  uint64_t address = word_at(walk, walk->goroutine.sp - (state == RETURNING ? WORD : 0));
  bool is_own = ws_go_function_at(&walk->walker->table, address) == function;
  return state == IN_BODY || is_own == (state == CALLING);
}

// Where no return address confirms the innermost function's state, only one may lead anywhere.
static ws_status_t try_leaf(const walk_t *walk, size_t leaf, bool needs_check,
                            ws_go_frames_t *callers, ws_go_walk_t *out_result) {
  const ws_go_function_t *function = walk->frames[leaf].function;
  uint64_t sp = walk->goroutine.sp, size = function->frame_size;
  const uint64_t places[] = {[IN_BODY] = sp + size,
                             [CALLING] = sp + size + WORD,
                             [RETURNING] = sp - WORD,
                             [WITHOUT_FRAME] = sp};
  *out_result = WS_GO_WALK_FAILED;
  for (size_t i = 0; i < WS_COUNT_OF(places) - (size == 0); i++) {
    uint64_t at = places[i];
    size_t checked = 0;
    WS_TRY(climb(walk, leaf, &at, &checked));
    if (at == 0 || (needs_check && checked == 0)) continue;
    if (checked == 0 && !may_be_so(walk, function, (state_t)i)) continue;
    ws_go_walk_t result;
    WS_TRY(walk_callers(walk, at, *out_result ? &walk->walker->other_callers : callers, &result));
    if (result == WS_GO_WALK_FAILED) continue;
    bool is_rival = *out_result != WS_GO_WALK_FAILED;
    *out_result = is_rival ? WS_GO_WALK_FAILED : result;
    if (is_rival || checked > 0) break;
  }
  return WS_OK;
}

ws_status_t ws_go_walk(ws_go_walker_t *walker, const ws_go_frame_t *frames, size_t count,
                       bool is_whole, ws_bytes_t copy, ws_go_frames_t *inout_callers,
                       ws_go_walk_t *out_result) {
  *out_result = WS_GO_WALK_FAILED;
  walk_t walk = {walker, frames, {0}, {0}};
  if (copy.size <= sizeof walk.goroutine) return WS_OK;
  memcpy(&walk.goroutine, copy.data, sizeof walk.goroutine);
  walk.stack = (ws_bytes_t){copy.data + sizeof walk.goroutine, copy.size - sizeof walk.goroutine};
  // Helpers, like the host, leave the stack as their caller has it.
  while (count > 1 && (!frames[count - 1].function || !frames[count - 1].function->is_resumable)) {
    count--;
  }
  // An instance that is not running has a return address at its stack pointer.
  uint64_t last = word_at(&walk, walk.goroutine.sp);
  bool looks_idle = walk.goroutine.may_be_idle && ws_go_function_at(&walker->table, last);
  for (size_t left_out = 0; left_out < count && left_out <= INLINED_LIMIT; left_out++) {
    size_t leaf = count - 1 - left_out;
    if (!frames[leaf].function) break;
    bool needs_check = left_out > 0 || !is_whole || looks_idle;
    WS_TRY(try_leaf(&walk, leaf, needs_check, inout_callers, out_result));
    if (*out_result != WS_GO_WALK_FAILED) break;
  }
  return WS_OK;
}

void ws_go_walker_release(ws_go_walker_t *walker) {
  for (size_t i = 0; i < walker->codes.count; i++) {
    if (walker->codes.items[i]) ws_go_code_release(walker->codes.items[i]);
    free(walker->codes.items[i]);
  }
  WS_RELEASE(&walker->codes);
  ws_key_set_release(&walker->addresses);
  WS_RELEASE(&walker->calls);
  WS_RELEASE(&walker->other_callers);
  ws_go_table_release(&walker->table);
}
