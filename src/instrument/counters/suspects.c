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

static bool was_mistaken(uint32_t flags, bool was_stopped) {
  return flags & WS_CONTEXT_WAS_MISTAKEN || flags >> OPEN_RETURNS_SHIFT > was_stopped;
}

ws_status_t ws_cut_off_suspects(ws_counters_t *counters, bool was_stopped) {
  ws_context_list_t *contexts = &counters->contexts;
  const uint32_t *flags = counters->context_flags.items;
  bool has_suspect = false, lacks_sites = false;
  for (size_t i = 0; i < contexts->count; i++) {
    has_suspect |= was_mistaken(flags[i], was_stopped);
    lacks_sites |= (flags[i] & WS_CONTEXT_LACKS_SITES) != 0;
  }
  if (!has_suspect) return WS_OK;
  uint8_t *marks = malloc(contexts->count);
  if (!marks) return ws_out_of_memory();
  for (size_t i = 0; i < contexts->count; i++) {
    marks[i] = was_mistaken(flags[i], was_stopped) ? WAS_MISTAKEN | IS_IN_REACH : 0;
  }
  ws_status_t status =
      lacks_sites ? suspect_twins(contexts, counters->defined_function_count, marks) : WS_OK;
  if (!status) cut_off(contexts, flags, marks);
  free(marks);
  return status;
}
