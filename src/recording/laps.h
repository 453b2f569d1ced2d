// A module's counts, divided at marks. A lap is what one thread counted from one of its marks, or
// from the start, until its next mark or its end. Counts of threads that set no mark are in no lap.
#ifndef WS_RECORDING_LAPS_H
#define WS_RECORDING_LAPS_H

#include "base/vector.h"

// The items of a function are its calls, then its blocks, then its branches.
enum { WS_ITEM_CALLS, WS_ITEM_FIRST_BLOCK, WS_ITEM_INSTRUCTIONS = 1 };

// One count that grew.
typedef struct ws_gain_t {
  uint32_t owner;  // A defined function, or a place in the list of contexts or of a heap's stacks.
  uint32_t item;   // Those of a context are its calls and its instructions.
  uint64_t amount;
} ws_gain_t;

typedef struct ws_lap_t {
  uint64_t time;  // Of its start. No two marks of a thread have the same.
  uint32_t thread;
  size_t gain_count;
} ws_lap_t;

// Zeroed, it is empty.
typedef struct ws_laps_t {
  WS_VECTOR(ws_lap_t) items;
  WS_VECTOR(ws_gain_t) gains;  // Of one lap after another.
} ws_laps_t;

#endif
