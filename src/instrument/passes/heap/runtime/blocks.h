// The live blocks, in a hash table with chains. Neighbours in the guest's memory have neighbouring
// buckets, and entries are reused latest first, so the table is as warm in the cache as the heap.
#ifndef WS_INSTRUMENT_PASSES_HEAP_RUNTIME_BLOCKS_H
#define WS_INSTRUMENT_PASSES_HEAP_RUNTIME_BLOCKS_H

#include "instrument/passes/heap/runtime/steps.h"

// In place of the balance, the blocks of an arena form a ring with an entry for the arena itself.
enum { WS_BLOCK_BEFORE = WS_BLOCK_BALANCE, WS_BLOCK_AFTER = WS_BLOCK_BALANCE + 4 };

// The locals that the code below works on.
typedef struct ws_block_locals_t {
  uint32_t address;  // An i64, never 0.
  uint32_t block;
  uint32_t link;  // The address of the word that leads to the block.
} ws_block_locals_t;

static inline uint32_t ws_block_size(const ws_heap_runtime_t *runtime) {
  return runtime->is_wide ? WS_BLOCK_SIZE : WS_BLOCK_SIZE / 2;
}

// Adds the function `make_room`.
void ws_add_block_table(ws_heap_runtime_t *runtime);

// Grows the table if it has no unused entry. That spoils any link.
void ws_emit_make_room(const ws_heap_runtime_t *runtime, ws_writer_t *code);
// Pushes whether it has none.
void ws_emit_is_full(const ws_heap_runtime_t *runtime, ws_writer_t *code);

// Sets the block, to 0 if there is none, and the link.
void ws_emit_find(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code);
// After that has found none, if there is room. It sets the block and its address.
void ws_emit_insert(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code);
void ws_emit_remove(const ws_heap_runtime_t *runtime, ws_block_locals_t at, ws_writer_t *code);

// A load or a store of an i64, for WS_BLOCK_ADDRESS or WS_BLOCK_BYTES.
void ws_emit_block_access(const ws_heap_runtime_t *runtime, bool stores, uint32_t field,
                          ws_writer_t *code);
#define BLOCK_FIELD(local, field) GET(local), ws_emit_block_access(runtime, false, field, ws_output)
#define SET_BLOCK_FIELD(local, field, ...) \
  GET(local), __VA_ARGS__, ws_emit_block_access(runtime, true, field, ws_output)

#endif
