// Turns the counters of a module's heaps into counts and series.
#ifndef WS_INSTRUMENT_COUNTERS_HEAPS_H
#define WS_INSTRUMENT_COUNTERS_HEAPS_H

#include "instrument/counters/heap_stacks.h"
#include "instrument/counters/history.h"
#include "profile/series.h"

// Zeroed, with its `places` and the module of its `counts` set, it is the sum of no heap.
typedef struct ws_heaps_t {
  ws_heap_places_t places;
  ws_module_counts_t counts;
  WS_VECTOR(ws_series_t) series;
  ws_arena_t arena;
  // Threads that counted apart are one heap, once they are all there.
  ws_heap_sum_t threads;
  size_t busy_thread_count;
  WS_VECTOR(struct ws_balance_t) balances;
} ws_heaps_t;

// `history` may be NULL. Errors name no file.
WS_MUST_USE ws_status_t ws_heaps_add(ws_heaps_t *heaps, const ws_counters_t *counters,
                                     const ws_history_t *history);
// After the last.
WS_MUST_USE ws_status_t ws_heaps_finish(ws_heaps_t *heaps);
void ws_heaps_release(ws_heaps_t *heaps);

#endif
