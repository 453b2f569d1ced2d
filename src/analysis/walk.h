// A depth-first tour of a profile's stacks, and sums over it that count each sample once.
#ifndef WS_ANALYSIS_WALK_H
#define WS_ANALYSIS_WALK_H

#include "analysis/coverage.h"

typedef struct ws_walk_step_t {
  uint32_t frame;
  uint32_t caller;  // A frame, or WS_NONE.
  uint64_t value;   // On entering, of the stack and all that it calls. 0 on leaving.
} ws_walk_step_t;

// Enters and later leaves each stack that has a value.
typedef struct ws_walk_t {
  const ws_profile_t *profile;
  WS_VECTOR(ws_walk_step_t) steps;
  WS_VECTOR(uint64_t) self_of_frame;
  ws_coverage_t coverage;
} ws_walk_t;

// Release the walk also after a failure.
WS_MUST_USE ws_status_t ws_walk_make(const ws_profile_t *profile, ws_walk_t *out_walk);
void ws_walk_release(ws_walk_t *walk);

// The value of the stacks that hold a marker.
uint64_t ws_incomplete_value(const ws_walk_t *walk);

// The value of the stacks that hold something, however often they hold it.
typedef struct ws_tally_t {
  uint64_t value;
  uint64_t open;
} ws_tally_t;

// Call it both on entering and on leaving each frame that holds the thing.
static inline void ws_tally_step(ws_tally_t *tally, const ws_walk_step_t *step) {
  if (step->value == 0) {
    tally->open--;
  } else if (tally->open++ == 0) {
    tally->value += step->value;
  }
}

#endif
