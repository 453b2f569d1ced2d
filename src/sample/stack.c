#include "sample/stack.h"

#include "sample/go/stacks.h"

ws_status_t ws_stack_named_frame(ws_stack_t *stack, ws_function_kind_t kind, const char *name,
                                 uint32_t *out_frame) {
  uint32_t function = 0;
  uint32_t id = 0;
  WS_TRY(ws_recorder_add_named_function(stack->recorder, kind, name, &function));
  WS_TRY(WS_RESERVE(&stack->named_frames, stack->named_frames.count + 1));
  WS_TRY(ws_key_set_add(&stack->named_functions, &function, sizeof function, &id));
  if (id == stack->named_frames.count) {
    uint32_t *frame = &stack->named_frames.items[stack->named_frames.count++];
    *frame = WS_NONE;
    WS_TRY(ws_recorder_add_frame(stack->recorder, function, WS_NONE, WS_NONE, frame));
    if (kind == WS_FUNCTION_FOREIGN && strstr(name, WS_GO_LOOP_NAME)) {
      WS_TRY(WS_PUSH(&stack->go_loops, *frame));
    }
  }
  *out_frame = stack->named_frames.items[id];
  return WS_OK;
}

ws_status_t ws_stack_push_named(ws_stack_t *stack, ws_function_kind_t kind, const char *name) {
  uint32_t frame = 0;
  WS_TRY(ws_stack_named_frame(stack, kind, name, &frame));
  return ws_stack_push(stack, frame);
}

ws_status_t ws_stack_native_frame(ws_stack_t *stack, const char *name, uint32_t *out_frame) {
  uintptr_t key = (uintptr_t)name;
  uint32_t id = ws_key_set_find(&stack->native_names, &key, sizeof key);
  if (id != WS_NONE) {
    *out_frame = stack->native_frames.items[id];
    return WS_OK;
  }
  WS_TRY(ws_stack_named_frame(stack, WS_FUNCTION_HOST, name, out_frame));
  WS_TRY(WS_RESIZE(&stack->native_frames, stack->native_names.count + 1));
  WS_TRY(ws_key_set_add(&stack->native_names, &key, sizeof key, &id));
  stack->native_frames.items[id] = *out_frame;
  return WS_OK;
}

ws_status_t ws_stack_start_again(ws_stack_t *stack) {
  stack->frames.count = 0;
  return ws_stack_push_named(stack, WS_FUNCTION_MARKER, WS_INCOMPLETE_NAME);
}

void ws_stack_release(ws_stack_t *stack) {
  WS_RELEASE(&stack->frames);
  ws_key_set_release(&stack->named_functions);
  WS_RELEASE(&stack->named_frames);
  ws_key_set_release(&stack->native_names);
  WS_RELEASE(&stack->native_frames);
  ws_go_stacks_destroy(stack->go);
  WS_RELEASE(&stack->go_loops);
}
