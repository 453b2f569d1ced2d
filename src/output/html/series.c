// The series that a page draws.
#include "output/series.h"

#include "output/html/parts.h"

enum { MOST_SERIES = 16 };

typedef struct ranked_t {
  uint64_t highest;
  const ws_series_t *series;
} ranked_t;

static int compare_ranks(const void *first, const void *second) {
  const ranked_t *a = first, *b = second;
  return a->highest != b->highest ? WS_COMPARE(b->highest, a->highest)
                                  : WS_COMPARE(a->series, b->series);
}

static uint64_t highest_of(const ws_series_t *series) {
  uint64_t highest = 0;
  for (size_t i = 0; i < series->point_count; i++) {
    if (ws_series_point(series, i)[1] > highest) highest = ws_series_point(series, i)[1];
  }
  return highest;
}

ws_status_t ws_add_series(const ws_html_t *html, json_t **inout_data) {
  const ws_profile_t *profile = html->profile;
  WS_VECTOR(ranked_t) ranks = {0};
  WS_TRY(WS_RESIZE(&ranks, profile->is_narrowed ? 0 : profile->series.count));
  for (size_t i = 0; i < ranks.count; i++) {
    ranks.items[i] = (ranked_t){highest_of(&profile->series.items[i]), &profile->series.items[i]};
  }
  WS_SORT(&ranks, compare_ranks);
  json_t *list = json_array();
  for (size_t i = 0; i < ranks.count && i < MOST_SERIES; i++) {
    const ws_series_t *series = ranks.items[i].series;
    size_t run = 0;
    while (run < profile->runs.count && profile->runs.items[run].method != series->method) run++;
    json_t *record = ws_series_value(profile, series);
    ws_value_join(&record, json_pack("{s:I, s:I}", "run", (json_int_t)run, "number",
                                     (json_int_t)(series - profile->series.items) + 1));
    ws_value_push(&list, record);
  }
  ws_value_set(inout_data, "series", list);
  ws_value_set(inout_data, "seriesCount", ws_count_value(ranks.count));
  WS_RELEASE(&ranks);
  return WS_OK;
}
