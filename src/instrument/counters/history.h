// What one instance's counters were at each mark of its thread, and the laps that follow from that.
//
// A mark comes from outside the module or from a marker. So every function that is under way stands
// at a call that may not return, where nothing is derived from a balance, and counts are exact.
#ifndef WS_INSTRUMENT_COUNTERS_HISTORY_H
#define WS_INSTRUMENT_COUNTERS_HISTORY_H

#include "instrument/counters/data.h"
#include "instrument/passes/blocks/plan.h"

// A thread's marks are kept until so many of its words have changed, or have been compared.
enum { WS_CHANGED_WORD_LIMIT = 2000000, WS_COMPARED_WORD_LIMIT = 500000000 };

// A word of a counters file, as the first mark after `since` found it.
typedef struct ws_word_change_t {
  uint64_t since;  // The time of a mark, or 0 for the start.
  uint64_t value;
  uint32_t word;
} ws_word_change_t;

// Zeroed, it is that of a thread without marks.
typedef struct ws_history_t {
  uint32_t thread;                      // In the recorder.
  uint64_t last_mark;                   // Its time, which is never 0.
  WS_VECTOR(ws_word_change_t) changes;  // By time, from a file of zeros.
  WS_VECTOR(uint64_t) words;            // Working memory of ws_history_add.
} ws_history_t;

// At a mark: adds what has changed in `memory`, which is as ws_counters_copy takes it.
WS_MUST_USE ws_status_t ws_history_add(ws_history_t *history, ws_bytes_t memory, uint64_t since);
void ws_history_release(ws_history_t *history);

// Adds laps to `counts`, which already hold `last`, what the counters came to in the end. `plan` is
// NULL unless blocks were counted. `was_stopped` is as in suspects.h.
WS_MUST_USE ws_status_t ws_history_make_laps(const ws_history_t *history, ws_bytes_t last,
                                             bool was_stopped, ws_block_plan_t *plan,
                                             ws_module_counts_t *counts);

#endif
