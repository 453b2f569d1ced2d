// A stack, first as the unwinder finds it and then as the recorder's frames.
#ifndef WS_SAMPLE_STACK_H
#define WS_SAMPLE_STACK_H

#include "resolve/recorder.h"
#include "sample/process.h"
#include "sample/tick.h"

#define WS_TRUNCATED_NAME "[truncated]"
#define WS_INCOMPLETE_NAME "[incomplete]"

// From here on, frames stand for places that have no names yet; see late.h.
#define WS_FIRST_PLACE (UINT32_C(1) << 31)

// One machine frame.
typedef struct ws_trace_step_t {
  uint64_t address;     // The pc, or in a caller the return address less one.
  bool is_interrupted;  // It is a pc: of the innermost frame, or of one under a signal handler.
  ws_region_t *region;  // NULL in the host's own code.
  uint64_t fp;          // As it was there, or 0.
} ws_trace_step_t;

typedef enum ws_trace_end_t {
  WS_TRACE_WHOLE,   // At the start of the thread or the fiber.
  WS_TRACE_CUT,     // The copy of the stack ends here.
  WS_TRACE_BROKEN,  // The caller could not be found.
} ws_trace_end_t;

typedef struct ws_trace_t {
  ws_process_t *process;
  const ws_tick_t *tick;
  WS_VECTOR(ws_trace_step_t) steps;  // Innermost first. At least one.
  ws_trace_end_t end;
  size_t gap;  // Unless it is 0, steps are missing before the one with this index.
} ws_trace_t;

// Set `recorder` and leave the rest zero.
typedef struct ws_stack_t {
  ws_recorder_t *recorder;
  WS_VECTOR(uint32_t) frames;  // Outermost first.
  ws_key_set_t named_functions;
  WS_VECTOR(uint32_t) named_frames;   // By the ids of `named_functions`.
  ws_key_set_t native_names;          // Their addresses.
  WS_VECTOR(uint32_t) native_frames;  // By the ids of `native_names`.
  uint32_t seen_modules;              // These three are for go/stacks.h.
  struct ws_go_stacks_t *go;          // NULL until a module is Go's.
  WS_VECTOR(uint32_t) go_loops;       // Frames of its loop that are known by name alone.
} ws_stack_t;

// Adds a frame of the recorder, as the callee of those before.
static inline WS_MUST_USE ws_status_t ws_stack_push(ws_stack_t *stack, uint32_t frame) {
  return WS_PUSH(&stack->frames, frame);
}

// The one frame of a function that is known by name alone. It may be kept, and pushed again.
WS_MUST_USE ws_status_t ws_stack_named_frame(ws_stack_t *stack, ws_function_kind_t kind,
                                             const char *name, uint32_t *out_frame);
WS_MUST_USE ws_status_t ws_stack_push_named(ws_stack_t *stack, ws_function_kind_t kind,
                                            const char *name);

// The same for a function of the host, but quicker. `name` must stay as it is while the stack
// lives.
WS_MUST_USE ws_status_t ws_stack_native_frame(ws_stack_t *stack, const char *name,
                                              uint32_t *out_frame);

// Drops the frames so far, which have turned out to be wrong, and marks the stack as incomplete.
WS_MUST_USE ws_status_t ws_stack_start_again(ws_stack_t *stack);

void ws_stack_release(ws_stack_t *stack);

#endif
