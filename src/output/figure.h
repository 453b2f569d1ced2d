// Counts, shares and times as people read them.
#ifndef WS_OUTPUT_FIGURE_H
#define WS_OUTPUT_FIGURE_H

#include "analysis/metrics.h"

// Short text by value, for use within one expression.
typedef struct ws_figure_t {
  char text[32];
} ws_figure_t;

ws_figure_t ws_count_figure(uint64_t count);                  // "12,345"
ws_figure_t ws_share_figure(uint64_t value, uint64_t total);  // "12.3%"
ws_figure_t ws_time_figure(uint64_t nanoseconds);             // "1.23 s"
ws_figure_t ws_short_time_figure(double nanoseconds);         // "4.56 ns"; empty for 0.
ws_figure_t ws_bytes_figure(uint64_t bytes);                  // "789 B", "1.23 MiB"
// A count or, for bytes, a size.
ws_figure_t ws_value_figure(const ws_metric_t *metric, uint64_t value);
// The same, but as time if the metric's units stand for that.
ws_figure_t ws_metric_figure(const ws_metric_t *metric, uint64_t value);

// The widest that a size can be.
enum { WS_BYTES_COLUMNS = sizeof "1.23 MiB" - 1 };

// The width of a column of counts up to `greatest`, under `title`.
int ws_count_columns(uint64_t greatest, const char *title);

// The size of the metric's unit, in the singular for 1.
static inline int ws_unit_size(const ws_metric_t *metric, uint64_t value) {
  size_t size = strlen(metric->unit);
  return (int)(size - (value == 1 && size && metric->unit[size - 1] == 's'));
}

static inline const char *ws_plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

#endif
