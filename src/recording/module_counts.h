// The counts of one module, as a recording stores them. Resolving makes metrics of them.
#ifndef WS_RECORDING_MODULE_COUNTS_H
#define WS_RECORDING_MODULE_COUNTS_H

#include "base/arena.h"
#include "base/index.h"
#include "base/reader.h"
#include "base/vector.h"
#include "profile/counts.h"
#include "recording/heap.h"
#include "recording/laps.h"

// Up to stacks, each kind knows what those before it know, but stacks have no blocks. Stored data
// holds these numbers.
typedef enum ws_count_kind_t {
  WS_COUNT_NONE,
  WS_COUNT_ORDER,
  WS_COUNT_CALLS,
  WS_COUNT_BLOCKS,
  WS_COUNT_STACKS,
  WS_COUNT_HEAP,
  WS_COUNT_COVERAGE,  // It has the blocks and branches, each with 1 or 0, and no calls or order.
  WS_COUNT_KIND_LIMIT,
} ws_count_kind_t;

static inline bool ws_has_blocks(ws_count_kind_t kind) {
  return kind == WS_COUNT_BLOCKS || kind == WS_COUNT_COVERAGE;
}

// By kind, as --count has them. They are also the methods of runs. NULL ends the list.
extern const char *const ws_count_kind_names[];

// An instance tells its first contexts apart by their call sites too, and after those this many by
// their functions alone. So sites never cost a program the stacks of its functions.
enum { WS_CONTEXT_SITE_LIMIT = 500000, WS_CONTEXT_LIMIT = 1000000 };

// The contexts of a list are numbered from WS_FIRST_CONTEXT. The numbers before that stand for
// callers that there was no room for, for the host with no call of the module under way, and for
// callers that the module could not see. Stored data holds these.
enum { WS_CONTEXT_OVERFLOW, WS_CONTEXT_HOST, WS_CONTEXT_UNKNOWN, WS_FIRST_CONTEXT };

// Flags that say which recursive calls were folded into a context.
enum {
  // Version 1 counted a recursive call with the outermost call of its function, and so lost
  // callers.
  WS_CONTEXT_CALLS_ITSELF = 1,
  WS_CONTEXT_IS_REENTERED = 2,
  // Stacks that hold the same calls as this one, only more often.
  WS_CONTEXT_REPEATS = 4,
  WS_CONTEXT_RECURSION = 7,  // Any of those.
};
// It counts calls whose sites there was no room for.
enum { WS_CONTEXT_LACKS_SITES = 8 };
// Only in a counts chunk, where a site then follows the flags.
enum { WS_CONTEXT_HAS_SITE = 16 };

typedef struct ws_context_t {
  uint32_t parent;    // A lower number than its own.
  uint32_t function;  // Counts from the first defined function.
  // Where its parent made the call, from the start of that body, or 0 if unknown. A call of a
  // function that is already on the stack has none, since folding would mix those of several.
  uint32_t site;
  uint32_t flags;
  uint64_t calls;
  uint64_t instructions;  // Without those of its callees.
} ws_context_t;

typedef WS_VECTOR(ws_context_t) ws_context_list_t;
typedef WS_VECTOR(uint32_t) ws_context_numbers_t;

// Version 1 had no number for unknown callers.
static inline uint32_t ws_context_number(uint32_t stored, uint32_t version) {
  return stored + (version == 1 && stored >= WS_CONTEXT_UNKNOWN && stored < UINT32_MAX);
}

// Fails the reader unless `context`, which it read at `offset`, can follow those of `list`.
void ws_context_check(ws_reader_t *reader, size_t offset, const ws_context_list_t *list,
                      ws_context_t context, uint32_t function_count);

// A sum of lists, in which no two contexts have the same parent, site and function. Zeroed, it is
// empty.
typedef struct ws_context_sum_t {
  ws_context_list_t list;
  ws_key_set_t keys;
  uint64_t calls;  // Of all contexts.
  uint64_t instructions;
} ws_context_sum_t;

// Fails where either total would pass 2^63 - 1.
WS_MUST_USE ws_status_t ws_context_sum_add(ws_context_sum_t *sum, const ws_context_list_t *list);
// The same, and gives what each number of the list has become in the sum.
WS_MUST_USE ws_status_t ws_context_sum_place(ws_context_sum_t *sum, const ws_context_list_t *list,
                                             ws_context_numbers_t *inout_numbers);
void ws_context_sum_release(ws_context_sum_t *sum);

// Zeroed, with its kind set and its functions sized, it is that of no run.
typedef struct ws_module_counts_t {
  uint32_t module;
  ws_count_kind_t kind;
  bool is_inexact;
  bool may_be_too_high;  // If they are inexact. Only the first placement of probes allows that.
  bool shares_memory;
  uint64_t instance_count;
  uint64_t split_hash;               // 0 if unknown.
  WS_VECTOR(ws_counts_t) functions;  // The defined ones. Their calls are 0 for order and stacks.
  ws_context_sum_t contexts;
  ws_heap_sum_t heap;  // That kind has no functions, and its instances are its heaps.
  ws_laps_t laps;      // A reader keeps them only with the timeline.
} ws_module_counts_t;

void ws_module_counts_release(ws_module_counts_t *counts);

// Adds a function's counts item by item. The first blocks and branches are copied to `arena`.
WS_MUST_USE ws_status_t ws_counts_add(ws_counts_t *sum, const ws_counts_t *counts,
                                      ws_arena_t *arena);

// After that, for coverage: makes each count 1 or 0 again.
void ws_counts_flatten(ws_counts_t *counts);

// The count that a gain is of, or NULL if there is none such.
uint64_t *ws_counts_item(const ws_module_counts_t *counts, ws_gain_t gain);

// The sum of all that gains can be of. It may wrap.
uint64_t ws_counts_checksum(const ws_module_counts_t *counts);

// Sets every count to 0, and every function to one that never ran.
void ws_counts_clear(ws_module_counts_t *counts);

// Adds a gain of their own laps. Its function then has run, with the rank 1.
WS_MUST_USE ws_status_t ws_counts_gain(ws_module_counts_t *counts, ws_gain_t gain);

#endif
