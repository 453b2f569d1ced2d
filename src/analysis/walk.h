// A depth-first tour of stacks, and sums over it that count each sample once.
#ifndef WS_ANALYSIS_WALK_H
#define WS_ANALYSIS_WALK_H

#include "analysis/coverage.h"

// Visits the nodes that have a value, or call one that has. Zeroed, it is empty.
typedef struct ws_tour_t {
  const ws_node_t *nodes;
  ws_sums_t totals;  // By node, with all that it calls.
  WS_VECTOR(uint32_t) order;
} ws_tour_t;

// Release the tour also after a failure.
WS_MUST_USE ws_status_t ws_tour_make(const ws_nodes_t *nodes, const ws_sums_t *self,
                                     ws_tour_t *out_tour);
void ws_tour_release(ws_tour_t *tour);

// Enters or leaves a node. Zeroed, it stands before the first.
typedef struct ws_step_t {
  uint32_t node;
  uint32_t frame;
  uint32_t caller;  // A frame, or WS_NONE.
  uint64_t value;   // The node's total on entering, and 0 on leaving.
  size_t entered;
} ws_step_t;

// False after the last step.
bool ws_tour_next(const ws_tour_t *tour, ws_step_t *inout_step);

// The tour of the chosen metric.
typedef struct ws_walk_t {
  const ws_profile_t *profile;
  ws_tour_t tour;
  ws_coverage_t coverage;
  ws_timing_t timing;
  // If its user sets this, by function, tables add up the instances of a generic function.
  const uint32_t *first_instances;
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
static inline void ws_tally_step(ws_tally_t *tally, const ws_step_t *step) {
  if (step->value == 0) {
    tally->open--;
  } else if (tally->open++ == 0) {
    tally->value += step->value;
  }
}

#endif
