// Makes a module count what it runs, on any engine. docs/instrumenting.md says what is added to it
// and how a host collects the counts.
#ifndef WASMSCOPE_INSTRUMENT_H
#define WASMSCOPE_INSTRUMENT_H

#include <stddef.h>
#include <stdint.h>

#include "wasmscope/status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Up to stacks, each kind counts what those before it count, but stacks leave out blocks.
typedef enum wasmscope_count_kind_t {
  WASMSCOPE_COUNT_DEFAULT = 0,  // Blocks.
  WASMSCOPE_COUNT_ORDER = 1,    // The rank of each function's first call.
  WASMSCOPE_COUNT_CALLS = 2,    // How often each function is entered.
  WASMSCOPE_COUNT_BLOCKS = 3,   // How often each block runs and each branch is taken.
  WASMSCOPE_COUNT_STACKS = 4,   // Calls and instructions for each calling context. Adds a memory.
  WASMSCOPE_COUNT_HEAP = 5,     // What each stack allocates, and what of it is live. Adds a memory.
  WASMSCOPE_COUNT_COVERAGE = 6,  // Only whether each block ran and each branch was taken.
} wasmscope_count_kind_t;

// Where the counters are kept.
typedef enum wasmscope_storage_t {
  WASMSCOPE_STORAGE_AUTO = 0,     // Wherever the most engines can load them.
  WASMSCOPE_STORAGE_GLOBALS = 1,  // Instrumenting fails if they would pass engines' limits.
  WASMSCOPE_STORAGE_MEMORY = 2,   // An added memory, which Wasmtime compiles much faster.
} wasmscope_storage_t;

// Zero is the default for every field but `size`.
typedef struct wasmscope_instrument_options_t {
  size_t size;  // sizeof this struct, so that fields can be added later.
  wasmscope_count_kind_t kind;
  // Receives what a user should know but that is no failure, such as dropped debug data. It is
  // called on the caller's thread. `message` is one line and lives for the call.
  void (*notice)(void *context, const char *message);
  void *notice_context;
  wasmscope_storage_t storage;
  // Makes a WASI command write its counts to this path, as the guest sees it, when it ends. Any
  // other module is then refused. docs/instrumenting.md has the details.
  const char *dump_at_exit;
  // For a heap: the functions of a custom allocator, each as --allocator takes it, and then NULL.
  const char *const *allocators;
} wasmscope_instrument_options_t;

// Instruments a core module or a component, in the binary format. `options` may be NULL. The caller
// releases `*out_bytes` with free(). On failure it is NULL, and the status says what is wrong and
// where.
// The same input gives the same output. Threads may call this at the same time.
WASMSCOPE_API wasmscope_status_t wasmscope_instrument(const uint8_t *bytes, size_t size,
                                                      const wasmscope_instrument_options_t *options,
                                                      uint8_t **out_bytes, size_t *out_size);

#ifdef __cplusplus
}
#endif

#endif
