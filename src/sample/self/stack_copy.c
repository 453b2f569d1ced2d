#include "sample/self/stack_copy.h"

#include "sample/unwind.h"

enum { WORD = sizeof(uintptr_t), END_WORDS = WS_STACK_COPY_WORDS / 2, END_SIZE = END_WORDS * WORD };

// Other functions' frames hold the sanitizer's poison.
__attribute__((no_sanitize_address)) ws_stack_change_t ws_stack_copy_take(ws_stack_copy_t *copy,
                                                                          uintptr_t sp,
                                                                          uintptr_t top,
                                                                          uintptr_t *out_words) {
  const volatile uintptr_t *live = (const volatile uintptr_t *)ws_memory_at(sp);
  size_t depth = (top - sp) / WORD;
  size_t count = depth < WS_STACK_COPY_WORDS ? depth : WS_STACK_COPY_WORDS;
  uintptr_t *words = copy->words + WS_STACK_COPY_WORDS - count;
  size_t omitted = depth - count;
  size_t known_from = count > copy->count ? count - copy->count : 0;
  size_t changed = count;
  for (; changed > known_from; changed--) {
    size_t i = changed - 1;
    if (words[i] != live[i < END_WORDS ? i : i + omitted]) break;
  }
  for (size_t i = 0; i < changed; i++)
    words[i] = out_words[i] = live[i < END_WORDS ? i : i + omitted];
  copy->count = count;
  return (ws_stack_change_t){(uint32_t)(count - changed), (uint32_t)changed};
}

void ws_stack_copy_apply(ws_stack_copy_t *copy, ws_stack_change_t change, const uintptr_t *words) {
  copy->count = (size_t)change.kept_count + change.new_count;
  memcpy(copy->words + WS_STACK_COPY_WORDS - copy->count, words, (size_t)change.new_count * WORD);
}

static ws_status_t unwind_piece(ws_native_files_t *files, ws_trace_t *trace, ws_tick_t tick,
                                bool reaches_top) {
  const ws_tick_t *own_tick = trace->tick;
  bool met_unknown = false;
  trace->tick = &tick;
  ws_status_t status = ws_unwind(files, trace, &met_unknown);
  trace->tick = own_tick;
  WS_TRY(status);
  if (reaches_top && trace->end == WS_TRACE_CUT) {
    bool is_in_host = !trace->steps.items[trace->steps.count - 1].region;
    trace->end = is_in_host ? WS_TRACE_WHOLE : WS_TRACE_BROKEN;
  }
  return WS_OK;
}

// Starts at the first two words that look like a frame record and lead to the top. They may be left
// over from a call that has returned, but such a chain soon joins the real one.
static ws_status_t unwind_outer_end(const uintptr_t *words, uintptr_t top, ws_native_files_t *files,
                                    ws_trace_t *outer) {
  enum { TRY_LIMIT = 8 };
  outer->end = WS_TRACE_BROKEN;
  for (size_t i = 0, tries = 0; i < END_WORDS / 4 && tries < TRY_LIMIT; i++) {
    ws_tick_t tick = *outer->tick;
    tick.registers.sp = top - END_SIZE + (i + 2) * WORD;
    tick.registers.fp = words[i];
    tick.registers.pc = words[i + 1];
    tick.stack = (ws_bytes_t){(const uint8_t *)(words + i + 2), top - tick.registers.sp};
    if (words[i] < tick.registers.sp || words[i] >= top ||
        !ws_code_map_find(&outer->process->code, tick.registers.pc)) {
      continue;
    }
    tries++;
    WS_TRY(unwind_piece(files, outer, tick, true));
    if (outer->end == WS_TRACE_WHOLE) break;
  }
  return WS_OK;
}

static ws_status_t add_outer_end(const uintptr_t *words, uintptr_t top, ws_native_files_t *files,
                                 ws_trace_t *trace) {
  ws_trace_t outer = {.process = trace->process, .tick = trace->tick};
  ws_status_t status = unwind_outer_end(words, top, files, &outer);
  if (!status && outer.end == WS_TRACE_WHOLE) {
    trace->end = WS_TRACE_WHOLE;
    trace->gap = trace->steps.count;
    for (size_t i = outer.steps.count / 2; !status && i < outer.steps.count; i++) {
      status = WS_PUSH(&trace->steps, outer.steps.items[i]);
    }
  }
  WS_RELEASE(&outer.steps);
  return status;
}

ws_status_t ws_stack_copy_unwind(const ws_stack_copy_t *copy, uintptr_t top,
                                 ws_native_files_t *files, ws_trace_t *trace) {
  ws_tick_t tick = *trace->tick;
  const uintptr_t *words = copy->words + WS_STACK_COPY_WORDS - copy->count;
  bool is_whole = copy->count > 0 && tick.registers.sp + copy->count * WORD >= top;
  bool has_gap = copy->count == WS_STACK_COPY_WORDS && !is_whole;
  tick.stack = (ws_bytes_t){(const uint8_t *)words, has_gap ? END_SIZE : copy->count * WORD};
  trace->gap = 0;
  WS_TRY(unwind_piece(files, trace, tick, is_whole));
  if (trace->end != WS_TRACE_CUT) return WS_OK;
  if (has_gap) return add_outer_end(words + END_WORDS, top, files, trace);
  trace->end = WS_TRACE_BROKEN;
  return WS_OK;
}
