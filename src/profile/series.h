// Totals as they changed during one run of one instance, such as its live bytes. They have no
// stacks, and those of several runs are never added.
#ifndef WS_PROFILE_SERIES_H
#define WS_PROFILE_SERIES_H

#include <stddef.h>
#include <stdint.h>

enum { WS_SERIES_LINE_LIMIT = 4 };

typedef struct ws_series_t {
  const char *method;  // Of its run.
  uint32_t module;
  const char *axis;  // What measures the run's progress, as a plural noun.
  const char *unit;  // Of all lines.
  const char *names[WS_SERIES_LINE_LIMIT];
  size_t line_count;  // At least 1.
  // Each point is its place on the axis, which never falls, and then for each line its highest
  // value since the point before. No number is above 2^63 - 1.
  const uint64_t *points;
  size_t point_count;
} ws_series_t;

static inline const uint64_t *ws_series_point(const ws_series_t *series, size_t index) {
  return &series->points[index * (1 + series->line_count)];
}

#endif
