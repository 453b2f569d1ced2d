// Narrows a profile to the time between two bounds. Counts must be divided before they become
// metrics, so this takes two steps.
#ifndef WS_ANALYSIS_FILTER_BETWEEN_H
#define WS_ANALYSIS_FILTER_BETWEEN_H

#include "analysis/filter/regions.h"
#include "recording/recording.h"

// What is known of the runs of one method.
typedef struct ws_divided_runs_t {
  ws_regions_t regions;
  ws_count_kind_t kind;
  bool has_other_counts;  // Of threads without regions of their own.
} ws_divided_runs_t;

// Set the text, and leave the rest zero.
typedef struct ws_between_t {
  const char *text;  // As ws_bounds_parse takes it.
  ws_bounds_t bounds;
  WS_VECTOR(ws_divided_runs_t) runs;  // As the profile has them.
} ws_between_t;

// First, for a recording that was read with its timeline.
WS_MUST_USE ws_status_t ws_between_divide_counts(ws_between_t *between, ws_recording_t *recording);

// A part of a run has no peak. If one is chosen, this chooses the next metric of its runs.
void ws_between_choose_metric(ws_profile_t *profile);

// Then, for its profile. Metrics that cannot be divided are removed, and it is an error if the
// chosen one is such. A warning says what is left.
WS_MUST_USE ws_status_t ws_between_divide_metrics(const ws_between_t *between,
                                                  ws_profile_t *profile);

void ws_between_release(ws_between_t *between);

#endif
