#include "recording/contexts.h"

void ws_context_check(ws_reader_t *reader, size_t offset, const ws_context_list_t *list,
                      ws_context_t context, uint32_t function_count) {
  if (context.parent >= WS_FIRST_CONTEXT + list->count) {
    ws_reader_fail_at(reader, offset, "a context comes before its parent");
  } else if (context.function >= function_count) {
    ws_reader_fail_at(reader, offset, "a context of a function that the module does not define");
  }
}

// `context` has its parent's number in the sum.
static ws_status_t add_context(ws_context_sum_t *sum, ws_context_t context, uint32_t *out_number) {
  if (context.calls > INT64_MAX - sum->calls ||
      context.instructions > INT64_MAX - sum->instructions) {
    return ws_error("a total is larger than 2^63 - 1");
  }
  sum->calls += context.calls;
  sum->instructions += context.instructions;
  const uint32_t key[] = {context.parent, context.function};
  uint32_t id;
  WS_TRY(ws_key_set_add(&sum->keys, key, sizeof key, &id));
  *out_number = WS_FIRST_CONTEXT + id;
  if (id == sum->list.count) return WS_PUSH(&sum->list, context);
  ws_context_t *known = &sum->list.items[id];
  known->flags |= context.flags;
  known->calls += context.calls;
  known->instructions += context.instructions;
  return WS_OK;
}

ws_status_t ws_context_sum_add(ws_context_sum_t *sum, const ws_context_list_t *list) {
  uint32_t *numbers = calloc(WS_FIRST_CONTEXT + list->count, sizeof *numbers);
  if (!numbers) return ws_out_of_memory();
  for (uint32_t number = 0; number < WS_FIRST_CONTEXT; number++) numbers[number] = number;
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < list->count && !status; i++) {
    ws_context_t context = list->items[i];
    context.parent = numbers[context.parent];
    status = add_context(sum, context, &numbers[WS_FIRST_CONTEXT + i]);
  }
  free(numbers);
  return status;
}

void ws_context_sum_release(ws_context_sum_t *sum) {
  WS_RELEASE(&sum->list);
  ws_key_set_release(&sum->keys);
}
