#include "output/figure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

ws_figure_t ws_count_figure(uint64_t count) {
  char digits[sizeof "18446744073709551615"];
  int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
  ws_figure_t figure = {0};
  char *next = figure.text;
  for (int i = 0; i < size; i++) {
    if (i > 0 && (size - i) % 3 == 0) *next++ = ',';
    *next++ = digits[i];
  }
  return figure;
}

int ws_count_columns(uint64_t greatest, const char *title) {
  size_t digits = strlen(ws_count_figure(greatest).text);
  return (int)(digits > strlen(title) ? digits : strlen(title));
}

ws_figure_t ws_share_figure(uint64_t value, uint64_t total) {
  double percent = total ? (double)value * 100 / (double)total : 0;
  if (value && percent < 0.05) return (ws_figure_t){"<0.1%"};
  if (value < total && percent >= 99.95) return (ws_figure_t){">99.9%"};
  ws_figure_t figure;
  (void)snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
  return figure;
}

ws_figure_t ws_short_time_figure(double nanoseconds) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  ws_figure_t figure = {0};
  if (nanoseconds <= 0) return figure;
  if (nanoseconds < 0.005) return (ws_figure_t){"<0.01 ns"};
  size_t unit = 0;
  for (; nanoseconds >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
    nanoseconds /= 1000;
  (void)snprintf(figure.text, sizeof figure.text, "%.*f %s",
                 (nanoseconds < 99.95) + (nanoseconds < 9.995), nanoseconds, units[unit]);
  return figure;
}

ws_figure_t ws_bytes_figure(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = (double)bytes;
  size_t unit = 0;
  for (; size >= 999.5; unit++) size /= 1024;
  ws_figure_t figure;
  (void)snprintf(figure.text, sizeof figure.text, "%.*f %s",
                 unit ? (size < 99.95) + (size < 9.995) : 0, size, units[unit]);
  return figure;
}

ws_figure_t ws_value_figure(const ws_metric_t *metric, uint64_t value) {
  return value && ws_is_size(metric) ? ws_bytes_figure(value) : ws_count_figure(value);
}

ws_figure_t ws_metric_figure(const ws_metric_t *metric, uint64_t value) {
  uint64_t time = ws_unit_time(metric);
  if (!time) return ws_value_figure(metric, value);
  return value ? ws_time_figure(value * time) : (ws_figure_t){"0"};
}

ws_figure_t ws_time_figure(uint64_t nanoseconds) {
  ws_figure_t figure;
  double milliseconds = (double)nanoseconds / 1e6;
  if (milliseconds >= 999.5) {
    (void)snprintf(figure.text, sizeof figure.text, "%.2f s", milliseconds / 1000);
  } else {
    (void)snprintf(figure.text, sizeof figure.text, "%.*f ms", milliseconds < 10, milliseconds);
  }
  return figure;
}
