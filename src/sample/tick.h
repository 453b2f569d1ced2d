// One look at a running thread, whichever source took it.
#ifndef WS_SAMPLE_TICK_H
#define WS_SAMPLE_TICK_H

#include <sys/types.h>

#include "sample/machine.h"

// Borrowed.
typedef struct ws_tick_t {
  pid_t process;
  pid_t thread;
  uint64_t time;     // On CLOCK_MONOTONIC.
  uint32_t running;  // How many periods of the rate it stands for, by the thread's state.
  uint32_t waiting;
  ws_registers_t registers;  // Those of user mode, also if the thread was in the kernel.
  ws_bytes_t stack;          // A copy of the memory from the stack pointer up. It may end early.
  ws_bytes_t goroutine;      // As go/copy.h makes it, or empty.
  bool is_taken_over;  // From the source that has the other threads, whose ticks no longer count.
} ws_tick_t;

// False if the copy of the stack lacks it.
static inline bool ws_tick_word(const ws_tick_t *tick, uint64_t address, uintptr_t *out_word) {
  uint64_t offset = address - tick->registers.sp;
  if (offset > tick->stack.size || tick->stack.size - offset < sizeof *out_word) return false;
  memcpy(out_word, tick->stack.data + offset, sizeof *out_word);
  return true;
}

#endif
