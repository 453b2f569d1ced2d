// The allocators of toolchains, by the names of their functions.
#ifndef WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_KNOWN_H
#define WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_KNOWN_H

#include "instrument/passes/heap/allocator/entry.h"

typedef enum ws_family_t {
  WS_FAMILY_NONE,
  WS_FAMILY_C,  // Also the dlmalloc of Rust.
  WS_FAMILY_EMMALLOC,
  WS_FAMILY_MIMALLOC,
  WS_FAMILY_NEW,        // C++'s operators, which mimalloc implements itself.
  WS_FAMILY_RUST,       // The shims before a global allocator.
  WS_FAMILY_COLLECTED,  // Its frees come from a collector, and say nothing of the program.
  // The rest has no entry point.
  WS_FAMILY_WRAPPER,
  WS_FAMILY_PRIVATE,  // It changes blocks, so only an entry point may call it.
  WS_FAMILY_UPKEEP,   // It may touch the allocator's state, but changes no block.
  WS_FAMILY_BULK,     // It changes many blocks at once. Libraries export it, but none calls it.
  WS_FAMILY_GO_STACK,
} ws_family_t;

typedef struct ws_known_t {
  ws_family_t family;
  ws_entry_t entry;  // WS_ROLE_WRAPS for an entry point whose parameters an optimiser has changed.
} ws_known_t;

// `name` is demangled.
ws_known_t ws_look_up_function(const ws_module_t *module, uint32_t function, const char *name);

#endif
