// A profile's metrics, their runs and their values.
#include "profile/profile.h"

static ws_status_t add_up(uint64_t *inout_sum, uint64_t value) {
  if (value > (uint64_t)INT64_MAX - *inout_sum) return ws_error("a total is larger than 2^63 - 1");
  *inout_sum += value;
  return WS_OK;
}

ws_status_t ws_run_add(ws_run_t *sum, const ws_run_t *run) {
  if (run->count) sum->command = !sum->count || sum->command == run->command ? run->command : NULL;
  if (run->ending) {
    sum->ending =
        sum->ending && strcmp(sum->ending, run->ending) != 0 ? "several endings" : run->ending;
  }
  WS_TRY(add_up(&sum->count, run->count));
  WS_TRY(add_up(&sum->start_up_time, run->start_up_time));
  WS_TRY(add_up(&sum->wall_time, run->wall_time));
  WS_TRY(add_up(&sum->cpu_time, run->cpu_time));
  WS_TRY(add_up(&sum->lost_samples, run->lost_samples));
  sum->is_cut_off |= run->is_cut_off;
  sum->has_gaps |= run->has_gaps || run->is_cut_off;
  if (!sum->is_cut_off) return WS_OK;
  sum->ending = NULL;
  sum->cpu_time = 0;
  return WS_OK;
}

ws_status_t ws_profile_add_run(ws_profile_t *profile, ws_run_t run, uint32_t *out_id) {
  WS_TRY(ws_profile_keep_text(profile, &run.method));
  WS_TRY(ws_profile_keep_text(profile, &run.command));
  WS_TRY(ws_profile_keep_text(profile, &run.ending));
  *out_id = 0;
  while (*out_id < profile->runs.count && profile->runs.items[*out_id].method != run.method) {
    ++*out_id;
  }
  if (*out_id == WS_METRIC_LIMIT)
    return ws_error("more methods than the limit of %d", WS_METRIC_LIMIT);
  if (*out_id == profile->runs.count) {
    WS_TRY(WS_PUSH(&profile->runs, (ws_run_t){.method = run.method}));
  }
  ws_run_t *sum = &profile->runs.items[*out_id];
  WS_TRY(add_up(&sum->next_start, run.wall_time));
  if (run.wall_time && sum->next_start < sum->timeline_end) sum->next_start = sum->timeline_end;
  return ws_run_add(sum, &run);
}

const ws_metric_t *ws_profile_find_metric(const ws_profile_t *profile, const char *name) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    if (strcmp(profile->metrics.items[i].name, name) == 0) return &profile->metrics.items[i];
  }
  return NULL;
}

static ws_status_t combine(ws_metric_t *sum, const ws_metric_t *metric) {
  if (sum->unit != metric->unit || sum->method != metric->method ||
      sum->includes != metric->includes || sum->aggregation != metric->aggregation ||
      sum->has_stacks != metric->has_stacks) {
    return ws_error("its metric '%s' was measured in another way than before, and cannot be added",
                    metric->name);
  }
  if (metric->resolution < sum->resolution) sum->resolution = metric->resolution;
  if (metric->accuracy > sum->accuracy) sum->accuracy = metric->accuracy;
  if (metric->rate != sum->rate) sum->rate = 0;
  sum->is_complete &= metric->is_complete;
  sum->counts_faults |= metric->counts_faults;
  return WS_OK;
}

ws_status_t ws_profile_add_metric(ws_profile_t *profile, ws_metric_t metric, uint32_t *out_id) {
  const char **texts[] = {&metric.name, &metric.unit, &metric.method, &metric.includes};
  for (size_t i = 0; i < WS_COUNT_OF(texts); i++) WS_TRY(ws_profile_keep_text(profile, texts[i]));
  const ws_metric_t *known = ws_profile_find_metric(profile, metric.name);
  *out_id = known ? known->id : (uint32_t)profile->metrics.count;
  if (known) return combine(&profile->metrics.items[*out_id], &metric);
  if (*out_id == WS_METRIC_LIMIT)
    return ws_error("more metrics than the limit of %d", WS_METRIC_LIMIT);
  WS_TRY(ws_profile_add_run(profile, (ws_run_t){.method = metric.method}, &metric.run));
  WS_TRY(WS_RESERVE(&profile->metrics, profile->metrics.count + 1));
  if (metric.includes) {
    const ws_metric_t *part = ws_profile_find_metric(profile, metric.includes);
    if (!part || part->includes || part->included_in != WS_NONE) {
      return ws_error("the metric '%s' cannot include '%s'", metric.name, metric.includes);
    }
    profile->metrics.items[part->id].included_in = *out_id;
    metric.total = part->total;
    metric.timed_total = part->timed_total;
    WS_TRY(WS_RESIZE(&metric.values, part->values.count));
    for (size_t i = 0; i < part->values.count; i++) metric.values.items[i] = part->values.items[i];
  }
  metric.id = *out_id;
  metric.included_in = WS_NONE;
  return WS_PUSH(&profile->metrics, metric);
}

static ws_status_t add_value(ws_profile_t *profile, uint32_t id, uint32_t node, uint64_t value,
                             bool is_timed) {
  for (ws_metric_t *metric; id != WS_NONE && value; id = metric->included_in) {
    metric = &profile->metrics.items[id];
    WS_TRY(add_up(&metric->total, value));
    if (node >= metric->values.count) WS_TRY(WS_RESIZE(&metric->values, profile->nodes.count));
    metric->values.items[node] += value;
    if (is_timed) metric->timed_total += value;
  }
  return WS_OK;
}

ws_status_t ws_profile_add_value(ws_profile_t *profile, uint32_t metric, uint32_t node,
                                 uint64_t value) {
  return add_value(profile, metric, node, value, false);
}

ws_status_t ws_profile_add_fall(ws_profile_t *profile, uint32_t metric, uint32_t node,
                                uint64_t amount) {
  ws_metric_t *level = &profile->metrics.items[metric];
  WS_TRY(add_up(&level->fall, amount));
  if (node >= level->falls.count) WS_TRY(WS_RESIZE(&level->falls, profile->nodes.count));
  level->falls.items[node] += amount;
  return WS_OK;
}

ws_status_t ws_profile_add_event(ws_profile_t *profile, ws_event_t event) {
  WS_TRY(add_value(profile, event.metric, event.node, event.value, profile->keeps_timeline));
  if (event.value == 0) return WS_OK;
  ws_run_t *runs = &profile->runs.items[profile->metrics.items[event.metric].run];
  WS_TRY(add_up(&event.time, runs->next_start));
  if (event.time >= runs->timeline_end) runs->timeline_end = event.time + (event.time < INT64_MAX);
  return profile->keeps_timeline ? WS_PUSH(&profile->timeline, event) : WS_OK;
}

ws_status_t ws_profile_add_mark(ws_profile_t *profile, ws_mark_t mark) {
  uint32_t id;
  WS_TRY(ws_profile_add_run(profile, (ws_run_t){.method = mark.method}, &id));
  ws_run_t *earlier = &profile->runs.items[id];
  mark.method = earlier->method;
  WS_TRY(ws_profile_keep_text(profile, &mark.name));
  WS_TRY(add_up(&mark.time, earlier->next_start));
  WS_TRY(add_up(&mark.run_start, earlier->next_start));
  if (mark.run_end) WS_TRY(add_up(&mark.run_end, earlier->next_start));
  if (mark.run_end > earlier->timeline_end) earlier->timeline_end = mark.run_end;
  return WS_PUSH(&profile->marks, mark);
}

ws_status_t ws_profile_end_marks(ws_profile_t *profile, size_t first, uint64_t last_time,
                                 ws_run_t *inout_run) {
  ws_mark_t *marks = profile->marks.items;
  for (size_t i = first; i < profile->marks.count; i++) {
    if (marks[i].run_end) continue;
    uint64_t time = marks[i].time - marks[i].run_start;
    if (time > last_time) last_time = time;
    if (last_time >= inout_run->wall_time) inout_run->wall_time = last_time + 1;
  }
  for (size_t i = first; i < profile->marks.count; i++) {
    if (marks[i].run_end) continue;
    marks[i].run_end = marks[i].run_start;
    WS_TRY(add_up(&marks[i].run_end, inout_run->wall_time));
  }
  return WS_OK;
}

ws_status_t ws_profile_add_series(ws_profile_t *profile, const ws_series_t *series) {
  size_t count = series->point_count * (1 + series->line_count);
  for (size_t i = 0; i < count; i++) {
    if (series->points[i] > INT64_MAX) return ws_error("a total is larger than 2^63 - 1");
  }
  for (size_t i = 1; i < series->point_count; i++) {
    if (ws_series_point(series, i)[0] < ws_series_point(series, i - 1)[0])
      return ws_error("the points of a series are out of order");
  }
  if (count == 0) return WS_OK;
  ws_series_t copy = *series;
  const char **texts[] = {&copy.method, &copy.axis, &copy.unit};
  for (size_t i = 0; i < WS_COUNT_OF(texts); i++) WS_TRY(ws_profile_keep_text(profile, texts[i]));
  for (size_t i = 0; i < copy.line_count; i++)
    WS_TRY(ws_profile_keep_text(profile, &copy.names[i]));
  uint64_t *points = ws_arena_array(&profile->arena, count, sizeof *points);
  if (!points) return ws_out_of_memory();
  copy.points = memcpy(points, series->points, count * sizeof *points);
  return WS_PUSH(&profile->series, copy);
}

static int compare_events(const void *first, const void *second) {
  const ws_event_t *a = first, *b = second;
  int order = WS_COMPARE(a->time, b->time);
  return order ? order : WS_COMPARE(a->node, b->node);
}

void ws_profile_sort_timeline(ws_profile_t *profile) {
  const ws_event_t *events = profile->timeline.items;
  for (size_t i = 1; i < profile->timeline.count; i++) {
    if (events[i].time >= events[i - 1].time) continue;
    WS_SORT(&profile->timeline, compare_events);
    return;
  }
}

void ws_profile_choose_metric(ws_profile_t *profile, const ws_metric_t *metric) {
  profile->metric = metric;
  profile->run = &profile->runs.items[metric->run];
}
