// Walks the guest's stack from the registers of its interrupted thread. Async-signal-safe: it reads
// only that thread's live stack, the compiled code and the store's context.
#ifndef WS_HOST_WASMTIME_SAMPLER_WALK_H
#define WS_HOST_WASMTIME_SAMPLER_WALK_H

#include "sample/machine.h"

// A deeper stack keeps this many frames at each end. Go programs really are thousands deep.
#define WS_WALK_END_DEPTH 4096
#define WS_WALK_LIMIT (2 * WS_WALK_END_DEPTH + 2)

// A walk is a list of words, innermost first: the pc, then return addresses and these marks.
enum {
  WS_WALK_HOST,     // Host code, called from the return address that follows, if one does.
  WS_WALK_OMITTED,  // The middle of a deep stack.
  WS_WALK_BROKEN,   // The rest could not be found.
};

// The start of Wasmtime's private VMStoreContext. The probe checks it.
typedef struct ws_store_context_t {
  uint64_t fuel_and_epochs[3];
  uintptr_t stack_limit;
  uintptr_t gc_heap[2];
  uintptr_t exit_fp;  // Of the trampoline through which wasm last called the host.
  uintptr_t exit_return_address;
  uintptr_t entry_sp;
  uintptr_t entry_fp;  // Of the trampoline through which the host last called wasm; 0 outside wasm.
} ws_store_context_t;

typedef struct ws_range_t {
  uintptr_t start;
  uintptr_t size;
} ws_range_t;

// A caller, as its callee knows it.
typedef struct ws_link_t {
  uintptr_t return_address;
  uintptr_t fp;
  uintptr_t found_at;  // On the stack. All outer frames are above it.
} ws_link_t;

typedef struct ws_walker_t {
  ws_range_t stack;
  const ws_range_t *texts;
  size_t text_count;
  const volatile ws_store_context_t *store;
  uintptr_t outermost_entry_height;  // Of its frame, above the stack limit.
  ws_link_t outer_end;               // Where it began in the last deep stack.
} ws_walker_t;

// Gives the number of words, which is at least 1.
size_t ws_walk(ws_walker_t *walker, const ws_registers_t *registers,
               uintptr_t out_words[WS_WALK_LIMIT]);

static inline bool ws_range_has(ws_range_t range, uintptr_t address) {
  return address - range.start < range.size;
}

#endif
