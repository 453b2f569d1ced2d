// All that the sampler knows of processors and of the frames that Cranelift builds on them.
// Async-signal-safe. The rules of both processors are built everywhere, so both can be tested.
#ifndef WS_SAMPLE_MACHINE_H
#define WS_SAMPLE_MACHINE_H

#include "base/bytes.h"
#include "base/isa.h"

typedef struct ws_registers_t {
  ws_isa_t isa;
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
  uintptr_t link;    // AArch64 only.
  intptr_t result;   // Where a system call leaves its result.
  bool is_retrying;  // The instruction at pc has begun, and was stopped by a fault.
} ws_registers_t;

enum { WS_X86_RESUME_FLAG = 1 << 16 };

// `context` is a signal handler's third argument.
ws_registers_t ws_registers_of(const void *context);

// A frame record is two words: the caller's frame pointer, then the return address.
enum { WS_RECORD_SIZE = 16, WS_RECORD_RETURN_ADDRESS = 8 };

typedef enum ws_caller_place_t {
  WS_CALLER_IN_RECORD,  // The record is at `address`.
  WS_CALLER_ON_STACK,   // The return address is at `address`, and fp is the caller's.
  WS_CALLER_IN_LINK,    // The return address is in the link register, and fp is the caller's.
} ws_caller_place_t;

typedef struct ws_caller_t {
  ws_caller_place_t place;
  uintptr_t address;
} ws_caller_t;

// Where the interrupted function keeps its caller. The pc must be in a compiled module's image.
ws_caller_t ws_find_caller(const ws_registers_t *registers);

// Where the call that returns to `return_address` in an image went, or 0 if it was indirect.
uintptr_t ws_direct_callee(ws_isa_t isa, uintptr_t return_address);

typedef enum ws_system_call_t {
  WS_SYSTEM_CALL_NONE,
  WS_SYSTEM_CALL_RETURNED,  // The signal waited for one to end.
  WS_SYSTEM_CALL_BLOCKED,   // The signal woke the thread from one.
} ws_system_call_t;

ws_system_call_t ws_interrupted_system_call(const ws_registers_t *registers);

// For addresses that come from registers and from the stack.
static inline const uint8_t *ws_memory_at(uintptr_t address) {
  return (const uint8_t *)address;  // NOLINT(performance-no-int-to-ptr)
}

#endif
