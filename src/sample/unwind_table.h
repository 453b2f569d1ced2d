// Steps from a frame to its caller by a file's .eh_frame, which libdw reads. Host code seldom keeps
// frame pointers, but nearly all of it has these tables.
#ifndef WS_SAMPLE_UNWIND_TABLE_H
#define WS_SAMPLE_UNWIND_TABLE_H

#include "base/arena.h"
#include "base/index.h"
#include "base/vector.h"
#include "sample/tick.h"

// Set `cfi`, which the table takes and which may be NULL, and leave the rest zero.
typedef struct ws_unwind_table_t {
  struct Dwarf_CFI_s *cfi;
  ws_key_set_t addresses;
  WS_VECTOR(const struct ws_unwind_rule_t *) rules;  // By the ids of `addresses`.
  ws_arena_t arena;
} ws_unwind_table_t;

// A caller that is further away is on another stack, or is none.
enum { WS_FRAME_SIZE_LIMIT = 256 << 10 };

typedef enum ws_unwound_t {
  WS_UNWOUND_CALLER,
  WS_UNWOUND_INTERRUPTED,  // The frame is a signal's, so the new pc is no return address.
  WS_UNWOUND_OUTERMOST,    // Of the thread or the fiber.
  WS_UNWOUND_PAST_COPY,
  WS_UNWOUND_NO_RULE,
  WS_UNWOUND_FAILED,
} ws_unwound_t;

// `address` is the file's own, and `is_call` says that it is a return address less one. The
// registers change only if there is a caller.
WS_MUST_USE ws_status_t ws_unwind_by_table(ws_unwind_table_t *table, uint64_t address, bool is_call,
                                           const ws_tick_t *tick, ws_registers_t *inout_registers,
                                           ws_unwound_t *out_result);

void ws_unwind_table_release(ws_unwind_table_t *table);

#endif
