#include "sample/go/stacks.h"

#include "sample/go/walk.h"

// Of more callers, so many are kept at each end.
enum { END_DEPTH = 2048 };

typedef struct module_t {
  uint32_t id;  // In the recorder.
  ws_go_walker_t walker;
  bool has_layout;
  ws_go_layout_t layout;
  uint32_t number;                // Of that.
  WS_VECTOR(uint32_t) functions;  // By place: the recorder's id plus 1, once a caller needs it.
  ws_key_set_t callers;           // Each is a function's index and an offset.
  WS_VECTOR(uint32_t) frames;     // By the ids of those.
} module_t;

typedef struct ws_go_stacks_t {
  WS_VECTOR(module_t *) modules;  // By the recorder's ids. NULL for those of other languages.
  uint32_t layout_count;
  // Working memory.
  ws_go_frames_t resumed;
  ws_go_frames_t callers;
  WS_VECTOR(uint32_t) kept;
} go_t;

static void destroy_module(module_t *module) {
  if (!module) return;
  ws_go_walker_release(&module->walker);
  WS_RELEASE(&module->functions);
  ws_key_set_release(&module->callers);
  WS_RELEASE(&module->frames);
  free(module);
}

void ws_go_stacks_destroy(go_t *go) {
  if (!go) return;
  for (size_t i = 0; i < go->modules.count; i++) destroy_module(go->modules.items[i]);
  WS_RELEASE(&go->modules);
  WS_RELEASE(&go->resumed);
  WS_RELEASE(&go->callers);
  WS_RELEASE(&go->kept);
  free(go);
}

// Takes the table.
static ws_status_t add_module(ws_stack_t *stack, uint32_t id, ws_go_table_t *table) {
  if (!stack->go) stack->go = calloc(1, sizeof *stack->go);
  if (!stack->go) return ws_out_of_memory();
  WS_TRY(WS_RESIZE(&stack->go->modules, id + 1));
  module_t *module = stack->go->modules.items[id] = calloc(1, sizeof *module);
  if (!module) return ws_out_of_memory();
  module->id = id;
  module->number = stack->go->layout_count;
  module->has_layout =
      module->number < WS_GO_LAYOUT_LIMIT && ws_go_layout_of(table, &module->layout);
  stack->go->layout_count += module->has_layout;
  module->walker.table = *table;
  *table = (ws_go_table_t){0};
  WS_TRY(ws_recorder_limit_resolution(stack->recorder, WS_RESOLUTION_APPROXIMATE_LINE));
  return WS_RESIZE(&module->functions, module->walker.table.functions.count);
}

static ws_status_t see_new_modules(ws_stack_t *stack) {
  for (const ws_binary_t *binary;
       (binary = ws_recorder_binary(stack->recorder, stack->seen_modules));) {
    uint32_t id = stack->seen_modules++;
    ws_go_table_t table;
    ws_status_t status = ws_go_table_read(&binary->module, &table);
    if (!status && table.functions.count) status = add_module(stack, id, &table);
    ws_go_table_release(&table);
    WS_TRY(status);
  }
  return WS_OK;
}

ws_status_t ws_go_create_reader(ws_stack_t *stack, ws_goroutine_reader_t **out_reader) {
  WS_TRY(see_new_modules(stack));
  for (size_t i = 0; stack->go && i < stack->go->modules.count; i++) {
    const module_t *module = stack->go->modules.items[i];
    if (module && module->has_layout) WS_TRY(ws_goroutine_reader_add(out_reader, &module->layout));
  }
  return WS_OK;
}

// NULL unless the frame is of a Go module.
static module_t *module_of(const ws_stack_t *stack, size_t at, ws_go_frame_t *out_frame) {
  ws_recorded_frame_t frame = ws_recorder_frame(stack->recorder, stack->frames.items[at]);
  const go_t *go = stack->go;
  module_t *module = frame.module < go->modules.count ? go->modules.items[frame.module] : NULL;
  *out_frame = (ws_go_frame_t){module ? ws_go_function(&module->walker.table, frame.index) : NULL,
                               frame.offset};
  return module;
}

static ws_go_role_t role_of(ws_go_frame_t frame) {
  return frame.function ? frame.function->role : WS_GO_PLAIN;
}

static ws_status_t push_caller(ws_stack_t *stack, module_t *module, ws_go_frame_t caller) {
  const uint32_t key[] = {caller.function->index, caller.offset};
  uint32_t id;
  WS_TRY(WS_RESERVE(&module->frames, module->callers.count + 1));
  WS_TRY(ws_key_set_add(&module->callers, key, sizeof key, &id));
  if (id == module->frames.count) {
    module->frames.count++;
    uint32_t *function =
        &module->functions.items[caller.function - module->walker.table.functions.items];
    if (*function == 0) {
      WS_TRY(ws_recorder_add_function(stack->recorder, module->id, key[0], NULL, function));
      ++*function;
    }
    WS_TRY(ws_recorder_add_frame(stack->recorder, *function - 1, caller.offset, WS_NONE,
                                 &module->frames.items[id]));
  }
  return ws_stack_push(stack, module->frames.items[id]);
}

// Puts a marker, if there is one, and `go->callers` in the place of the frames from `from` to `to`.
static ws_status_t replace(ws_stack_t *stack, module_t *module, size_t from, size_t to,
                           const char *marker) {
  go_t *go = stack->go;
  WS_TRY(WS_RESIZE(&go->kept, stack->frames.count - to));
  memcpy(go->kept.items, stack->frames.items + to, go->kept.count * sizeof *go->kept.items);
  stack->frames.count = from;
  if (marker) WS_TRY(ws_stack_push_named(stack, WS_FUNCTION_MARKER, marker));
  for (size_t i = go->callers.count; i-- > 0;) {
    if (i > END_DEPTH && i + END_DEPTH < go->callers.count) {
      WS_TRY(ws_stack_push_named(stack, WS_FUNCTION_MARKER, WS_TRUNCATED_NAME));
      i = END_DEPTH;
    }
    WS_TRY(push_caller(stack, module, go->callers.items[i]));
  }
  for (size_t i = 0; i < go->kept.count; i++) WS_TRY(ws_stack_push(stack, go->kept.items[i]));
  return WS_OK;
}

static ws_status_t mark_incomplete(ws_stack_t *stack, size_t loop, ws_go_outcome_t *outcome) {
  outcome->lacks_callers = true;
  size_t count = stack->frames.count - loop;
  memmove(stack->frames.items, stack->frames.items + loop, count * sizeof *stack->frames.items);
  stack->frames.count = count;
  return ws_stack_named_frame(stack, WS_FUNCTION_MARKER, WS_INCOMPLETE_NAME, stack->frames.items);
}

// The frames after the loop, up to the first that leaves the goroutine's stack.
static ws_status_t list_resumed(ws_stack_t *stack, const module_t *module, size_t loop,
                                bool *out_has_places) {
  ws_go_frames_t *resumed = &stack->go->resumed;
  resumed->count = 0;
  for (size_t at = loop + 1; at < stack->frames.count; at++) {
    ws_go_frame_t frame;
    if (module_of(stack, at, &frame) != module) frame.function = NULL;
    *out_has_places |= stack->frames.items[at] >= WS_FIRST_PLACE;
    WS_TRY(WS_PUSH(resumed, frame));
    if (role_of(frame) == WS_GO_SYSTEMSTACK || role_of(frame) == WS_GO_MCALL ||
        role_of(frame) == WS_GO_MORESTACK) {
      break;
    }
  }
  return WS_OK;
}

// The frame at `loop` is the loop, or else a gap in the engine's stack, which the goroutine's can
// fill. If the callers cannot be had, the stack stays as it is.
static ws_status_t complete(ws_stack_t *stack, module_t *module, size_t loop, ws_bytes_t copy,
                            bool *out_lacks_callers) {
  go_t *go = stack->go;
  size_t host_count = 0;
  for (ws_go_frame_t frame; host_count < loop && module_of(stack, host_count, &frame) != module;)
    host_count++;
  bool has_places = false;
  WS_TRY(list_resumed(stack, module, loop, &has_places));
  const ws_go_frame_t *resumed = go->resumed.items;
  size_t count = go->resumed.count;
  go->callers.count = 0;
  if (count > 0 && role_of(resumed[count - 1]) == WS_GO_MCALL) {
    return replace(stack, module, host_count, loop + count, NULL);
  }
  if (count == 0 || !resumed[0].function) {
    return has_places ? WS_OK : replace(stack, module, host_count, loop, NULL);
  }
  if (role_of(resumed[0]) == WS_GO_EXIT) return replace(stack, module, host_count, loop + 1, NULL);

  ws_go_walk_t result;
  WS_TRY(ws_go_walk(&module->walker, resumed, count, !has_places, copy, &go->callers, &result));
  if (result == WS_GO_WALK_CUT) return replace(stack, module, 0, loop + 1, WS_TRUNCATED_NAME);
  if (result == WS_GO_WALK_WHOLE) {
    // The host calls an export on the stack of the main goroutine, in the place of its function.
    size_t depth = go->callers.count;
    if (depth > 1 && go->callers.items[depth - 2].function->is_exported) go->callers.count--;
    return replace(stack, module, host_count, loop + 1, NULL);
  }
  go->callers.count = 0;
  // Instead of growing the stack, it may have gone on to other goroutines.
  if (copy.size && role_of(resumed[count - 1]) == WS_GO_MORESTACK) {
    return replace(stack, module, host_count, loop + count, NULL);
  }
  *out_lacks_callers = !has_places;
  return WS_OK;
}

// Of a module that is known only by the names of its functions.
static ws_status_t complete_foreign(ws_stack_t *stack, ws_go_outcome_t *outcome) {
  for (size_t at = stack->frames.count; at-- > 1;) {
    for (size_t i = 0; i < stack->go_loops.count; i++) {
      if (stack->frames.items[at - 1] != stack->go_loops.items[i]) continue;
      return mark_incomplete(stack, at - 1, outcome);
    }
  }
  return WS_OK;
}

ws_status_t ws_go_complete_stack(ws_stack_t *stack, ws_bytes_t copy, ws_go_outcome_t *out_outcome) {
  *out_outcome = (ws_go_outcome_t){0};
  WS_TRY(see_new_modules(stack));
  if (stack->go_loops.count) WS_TRY(complete_foreign(stack, out_outcome));
  if (!stack->go) return WS_OK;
  uint32_t gap = 0;
  WS_TRY(ws_stack_named_frame(stack, WS_FUNCTION_MARKER, WS_TRUNCATED_NAME, &gap));
  module_t *callee = NULL;
  for (size_t at = stack->frames.count; at-- > 0;) {
    ws_go_frame_t frame;
    module_t *module = module_of(stack, at, &frame);
    if (module && module->has_layout && !out_outcome->layout) {
      out_outcome->layout = &module->layout;
      out_outcome->number = module->number;
    }
    bool is_loop = role_of(frame) == WS_GO_LOOP, lacks_callers = false;
    if (is_loop || (stack->frames.items[at] == gap && callee && copy.size)) {
      WS_TRY(complete(stack, is_loop ? module : callee, at, copy, &lacks_callers));
      if (!lacks_callers) return WS_OK;
      if (is_loop) return mark_incomplete(stack, at, out_outcome);
    }
    callee = frame.function ? module : NULL;
  }
  return WS_OK;
}
