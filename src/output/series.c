#include "output/series.h"

json_t *ws_series_value(const ws_profile_t *profile, const ws_series_t *series) {
  json_t *names = json_array(), *points = json_array();
  for (size_t i = 0; i < series->line_count; i++)
    ws_value_push(&names, json_string(series->names[i]));
  for (size_t i = 0; i < series->point_count; i++) {
    json_t *point = json_array();
    for (size_t at = 0; at <= series->line_count; at++)
      ws_value_push(&point, json_integer((json_int_t)ws_series_point(series, i)[at]));
    ws_value_push(&points, point);
  }
  return json_pack("{s:s, s:s, s:s, s:o, s:o}", "module",
                   profile->modules.items[series->module].name, "axis", series->axis, "unit",
                   series->unit, "names", names, "points", points);
}
