// What a module's heaps held, by the stacks that allocated it. Resolving makes metrics of it.
#ifndef WS_RECORDING_HEAP_H
#define WS_RECORDING_HEAP_H

#include "base/text.h"

// A stack's counts, which never fall. Stored data holds these numbers, and those of the traits.
enum {
  WS_HEAP_ALLOCATIONS,
  WS_HEAP_ALLOCATED,
  WS_HEAP_FREED,  // Bytes of what this stack allocated, whoever freed them.
  WS_HEAP_GROWN,
  WS_HEAP_BAD_FREES,
  WS_HEAP_COUNT_KINDS,
};

enum {
  WS_HEAP_HAS_SIZES = 1,
  WS_HEAP_HAS_FREES = 2,
  WS_HEAP_HAS_OBJECTS = 4,  // Of WasmGC.
  // Its threads could not see each other's blocks, so a free of an unknown address means nothing.
  WS_HEAP_WAS_APART = 8,
  WS_HEAP_LACKS_PEAK = 16,
  WS_HEAP_MISSED_FREES = 32,    // A live block's address was given out again.
  WS_HEAP_MISSED_BLOCKS = 64,   // There was no room to remember them, so they stay live.
  WS_HEAP_HAS_UNMATCHED = 128,  // It freed what may be a block from before the run.
  WS_HEAP_MISSED_CALL = 256,    // One by the host was taken for one within the allocator.
  WS_HEAP_TRAITS = 511,
};

// The names of the markers in its stacks.
#define WS_HEAP_TOO_MANY "[too many stacks]"
#define WS_HEAP_UNKNOWN "[unknown caller]"
#define WS_HEAP_INCOMPLETE "[incomplete]"
#define WS_HEAP_OUTSIDE "[outside caller]"
#define WS_HEAP_ANY_THREAD "[one of several threads]"
// Its bad frees are the unmatched ones of its parent.
#define WS_HEAP_UNMATCHED "[unmatched]"

typedef struct ws_heap_stack_t {
  uint32_t parent;  // A lower place in its list, or WS_NONE.
  uint32_t kind;    // A ws_function_kind_t, up to that of a marker.
  // The guest's frames have a defined function and an offset in its body, and the others a name.
  uint32_t function;
  uint32_t site;
  const char *name;
  uint64_t counts[WS_HEAP_COUNT_KINDS];
  uint64_t peak;  // Its live bytes when the heap's were highest.
} ws_heap_stack_t;

// One heap. Zeroed, it is empty.
typedef struct ws_heap_t {
  uint32_t traits;
  WS_VECTOR(ws_heap_stack_t) stacks;
} ws_heap_t;

// Counts add up, and the highest peak stands. No two stacks are equal. Zeroed, it is empty.
typedef struct ws_heap_sum_t {
  ws_heap_t heap;
  ws_key_set_t keys;
  ws_strings_t names;
  uint64_t peak;
  WS_VECTOR(uint32_t) holders;  // The stacks that have a part of it.
} ws_heap_sum_t;

// Gives each stack's place in the sum, in `out_places`. Fails where a count would pass 2^63 - 1.
WS_MUST_USE ws_status_t ws_heap_sum_add(ws_heap_sum_t *sum, const ws_heap_t *heap,
                                        uint32_t *out_places);
// So that the next heap's stands, however low.
void ws_heap_sum_forget_peak(ws_heap_sum_t *sum);
void ws_heap_sum_release(ws_heap_sum_t *sum);

#endif
