// Counts, shares and times as people read them.
#ifndef WS_OUTPUT_FIGURE_H
#define WS_OUTPUT_FIGURE_H

#include <stdint.h>

// Short text by value, for use within one expression.
typedef struct ws_figure_t {
  char text[32];
} ws_figure_t;

ws_figure_t ws_count_figure(uint64_t count);                  // "12,345"
ws_figure_t ws_share_figure(uint64_t value, uint64_t total);  // "12.3%"
ws_figure_t ws_time_figure(uint64_t nanoseconds);             // "1.23 s"

// The width of a column of counts up to `greatest`, under `title`.
int ws_count_columns(uint64_t greatest, const char *title);

static inline const char *ws_plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

#endif
