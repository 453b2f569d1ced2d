// Gives Go's stacks their callers.
//
// After a switch of goroutines, the engine's stack has only a loop of the runtime and the function
// that the loop resumed. Here the goroutine's own callers take the place of that loop, up to
// runtime.goexit. What the scheduler does starts at runtime.mcall, as in Go's own profiles. Where
// the callers cannot be had, the stack starts as incomplete.
#ifndef WS_SAMPLE_GO_STACKS_H
#define WS_SAMPLE_GO_STACKS_H

#include "sample/go/copy.h"
#include "sample/stack.h"

typedef struct ws_go_outcome_t {
  const ws_go_layout_t *layout;  // Of the module that was running, or NULL. It lives as the stack.
  uint32_t number;               // Of that among those that have a layout.
  bool lacks_callers;
} ws_go_outcome_t;

// `copy` is that of the tick, and may be empty. A stack that has places for frames, as in late.h,
// may be left as it is: then call this again, without a copy, once they have names.
WS_MUST_USE ws_status_t ws_go_complete_stack(ws_stack_t *stack, ws_bytes_t copy,
                                             ws_go_outcome_t *out_outcome);

// Creates a reader, to be freed, if any of the recorder's modules is Go's.
WS_MUST_USE ws_status_t ws_go_create_reader(ws_stack_t *stack, ws_goroutine_reader_t **out_reader);

// Accepts NULL.
void ws_go_stacks_destroy(struct ws_go_stacks_t *go);

#endif
