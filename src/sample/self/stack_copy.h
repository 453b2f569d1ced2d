// Copies of a thread's own stack, which its signal handler takes and another thread unwinds. From
// one tick to the next only the inner end changes, so only that is passed on.
#ifndef WS_SAMPLE_SELF_STACK_COPY_H
#define WS_SAMPLE_SELF_STACK_COPY_H

#include "sample/native.h"
#include "sample/stack.h"

// A deeper stack keeps half of this at each end.
enum { WS_STACK_COPY_WORDS = (1 << 20) / sizeof(uintptr_t) };

// Zeroed, it is empty.
typedef struct ws_stack_copy_t {
  size_t count;
  uintptr_t words[WS_STACK_COPY_WORDS];  // Filled from the end.
} ws_stack_copy_t;

typedef struct ws_stack_change_t {
  uint32_t kept_count;  // How many words at the outer end stay.
  uint32_t new_count;
} ws_stack_change_t;

// Async-signal-safe. Brings `copy` up to the live stack from `sp` to `top`, and writes the new
// words.
ws_stack_change_t ws_stack_copy_take(ws_stack_copy_t *copy, uintptr_t sp, uintptr_t top,
                                     uintptr_t *out_words);

void ws_stack_copy_apply(ws_stack_copy_t *copy, ws_stack_change_t change, const uintptr_t *words);

// As ws_unwind, with the tick's stack taken from the copy. What lies beyond `top` is the host's.
WS_MUST_USE ws_status_t ws_stack_copy_unwind(const ws_stack_copy_t *copy, uintptr_t top,
                                             ws_native_files_t *files, ws_trace_t *trace);

#endif
