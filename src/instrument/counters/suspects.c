#include "instrument/counters/suspects.h"

enum { OPEN_RETURNS_SHIFT = 8 * (WS_FIELD_OPEN_RETURNS - WS_FIELD_FLAGS) };

// What is known of a context.
enum {
  WAS_MISTAKEN = 1,  // For the caller of the host's call.
  IS_IN_REACH = 2,   // Of recursion that is folded from below such a one.
};

// Past the limit of sites, a context's callees go under another context of its function.
static ws_status_t suspect_twins(const ws_context_list_t *contexts, uint32_t function_count,
                                 uint8_t *marks) {
  bool *is_suspect = calloc(function_count, sizeof *is_suspect);
  if (!is_suspect) return ws_out_of_memory();
  for (size_t i = 0; i < contexts->count; i++) {
    if (marks[i]) is_suspect[contexts->items[i].function] = true;
  }
  for (size_t i = 0; i < contexts->count; i++) {
    if (is_suspect[contexts->items[i].function]) marks[i] = WAS_MISTAKEN | IS_IN_REACH;
  }
  free(is_suspect);
  return WS_OK;
}

// Callees come after their callers, so this passes marks up.
static void cut_off(ws_context_list_t *contexts, const uint32_t *flags, uint8_t *marks) {
  for (size_t i = contexts->count; i-- > 0;) {
    ws_context_t *context = &contexts->items[i];
    if (context->parent < WS_FIRST_CONTEXT) continue;
    uint8_t *parent = &marks[context->parent - WS_FIRST_CONTEXT];
    if (!(flags[i] & WS_CONTEXT_ADDS_CALL)) *parent |= marks[i] & IS_IN_REACH;
    if ((*parent & WAS_MISTAKEN && flags[i] & WS_CONTEXT_IS_OPEN) ||
        (marks[i] & IS_IN_REACH && flags[i] & WS_CONTEXT_REPEATS)) {
      context->parent = WS_CONTEXT_UNKNOWN;
      context->site = 0;
    }
  }
}

ws_status_t ws_cut_off_suspects(ws_context_list_t *contexts, const uint32_t *flags,
                                uint32_t function_count) {
  uint32_t all_flags = 0;
  for (size_t i = 0; i < contexts->count; i++) all_flags |= flags[i];
  if (!(all_flags >> OPEN_RETURNS_SHIFT)) return WS_OK;
  uint8_t *marks = malloc(contexts->count);
  if (!marks) return ws_out_of_memory();
  for (size_t i = 0; i < contexts->count; i++) {
    marks[i] = flags[i] >> OPEN_RETURNS_SHIFT ? WAS_MISTAKEN | IS_IN_REACH : 0;
  }
  ws_status_t status =
      all_flags & WS_CONTEXT_LACKS_SITES ? suspect_twins(contexts, function_count, marks) : WS_OK;
  if (!status) cut_off(contexts, flags, marks);
  free(marks);
  return status;
}
