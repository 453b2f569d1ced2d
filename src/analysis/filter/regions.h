// The stretches of time that FROM..TO chooses among the runs of one method.
//
// FROM opens a region unless one is open, and TO closes it. A thread that sets every mark that is
// named has regions of its own. All other threads get the union of those, and of the regions that
// their own marks make together.
#ifndef WS_ANALYSIS_FILTER_REGIONS_H
#define WS_ANALYSIS_FILTER_REGIONS_H

#include "profile/profile.h"

// With neither a mark nor a time, it is the start or the end of each run.
typedef struct ws_bound_t {
  const char *mark;  // The profile's own text.
  bool is_time;
  uint64_t time;
  ws_bytes_t text;  // As it was given.
} ws_bound_t;

typedef struct ws_bounds_t {
  ws_bound_t from;
  ws_bound_t to;
} ws_bounds_t;

// Reads FROM..TO, or NAME for NAME..NAME:end. A mark's name wins over a time, and the text divides
// at the first ".." that has a bound on either side. An error lists the marks that there are.
WS_MUST_USE ws_status_t ws_bounds_parse(const ws_profile_t *profile, const char *text,
                                        ws_bounds_t *out_bounds);

typedef struct ws_interval_t {
  uint32_t thread;
  uint64_t start;
  uint64_t end;  // Just after it.
} ws_interval_t;

typedef WS_VECTOR(ws_interval_t) ws_intervals_t;

typedef struct ws_regions_t {
  ws_intervals_t owners;  // The whole run, for each thread that has regions of its own.
  ws_intervals_t own;
  ws_intervals_t shared;
  size_t count;           // Of occurrences.
  size_t unclosed_count;  // Of those that never reached TO, and so are left out.
  size_t run_count;       // That have any.
  bool lacks_marks;       // Some were not kept, which might have mattered.
} ws_regions_t;

// `method` is the profile's own text. Release the regions also after a failure.
WS_MUST_USE ws_status_t ws_regions_find(const ws_profile_t *profile, const char *method,
                                        const ws_bounds_t *bounds, ws_regions_t *out_regions);
void ws_regions_release(ws_regions_t *regions);

bool ws_intervals_hold(const ws_intervals_t *intervals, uint32_t thread, uint64_t time);

static inline bool ws_regions_hold(const ws_regions_t *regions, uint32_t thread, uint64_t time) {
  return ws_intervals_hold(&regions->owners, thread, time)
             ? ws_intervals_hold(&regions->own, thread, time)
             : ws_intervals_hold(&regions->shared, WS_ANY_THREAD, time);
}

#endif
