// Finds the callers of a resumed Go function in a copy of its goroutine's stack.
//
// The engine's own stack has that function and its callees, with the calls that they are making.
// Those say which return addresses lie on the goroutine's stack and how far apart, so a copy is
// used only if it agrees with them. From there on, each return address names a function, whose
// frame size leads to the next.
#ifndef WS_SAMPLE_GO_WALK_H
#define WS_SAMPLE_GO_WALK_H

#include "base/index.h"
#include "sample/go/copy.h"
#include "symbols/go/code.h"

typedef struct ws_go_frame_t {
  const ws_go_function_t *function;  // NULL for code that is not the module's.
  uint32_t offset;                   // Or WS_NONE.
} ws_go_frame_t;

typedef WS_VECTOR(ws_go_frame_t) ws_go_frames_t;

// For one module. Read its table, and leave the rest zero.
typedef struct ws_go_walker_t {
  ws_go_table_t table;
  WS_VECTOR(ws_go_code_t *) codes;  // By place, once they are needed.
  ws_key_set_t addresses;           // Return addresses that have been met.
  WS_VECTOR(ws_go_call_t) calls;    // By the ids of those. The offset is WS_NONE if there is none.
  ws_go_frames_t other_callers;
} ws_go_walker_t;

typedef enum ws_go_walk_t {
  WS_GO_WALK_FAILED,
  WS_GO_WALK_WHOLE,  // Up to the goroutine's exit.
  WS_GO_WALK_CUT,    // Up to the end of the copy.
} ws_go_walk_t;

// `frames` start with the resumed function. `is_whole` says that the innermost code is among them.
// Replaces `inout_callers`, innermost first.
WS_MUST_USE ws_status_t ws_go_walk(ws_go_walker_t *walker, const ws_go_frame_t *frames,
                                   size_t count, bool is_whole, ws_bytes_t copy,
                                   ws_go_frames_t *inout_callers, ws_go_walk_t *out_result);
void ws_go_walker_release(ws_go_walker_t *walker);

#endif
