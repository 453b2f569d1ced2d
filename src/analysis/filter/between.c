#include "analysis/filter/between.h"

#include <inttypes.h>

#include "analysis/filter/part.h"
#include "analysis/metrics.h"

// Counters are read at marks alone, and only by the thread that they belong to.
static ws_status_t divide_counts(ws_divided_runs_t *runs, ws_module_counts_t *counts) {
  runs->kind = counts->kind;
  uint64_t others = ws_counts_checksum(counts);
  ws_counts_clear(counts);
  size_t gain = 0;
  for (size_t i = 0; i < counts->laps.items.count; i++) {
    ws_lap_t lap = counts->laps.items.items[i];
    bool is_owned = ws_intervals_hold(&runs->regions.owners, lap.thread, lap.time);
    bool is_kept = ws_intervals_hold(&runs->regions.own, lap.thread, lap.time);
    for (size_t end = gain + lap.gain_count; gain < end; gain++) {
      if (is_owned) others -= counts->laps.gains.items[gain].amount;
      if (is_kept) WS_TRY(ws_counts_gain(counts, counts->laps.gains.items[gain]));
    }
  }
  // After a trap, laps may be sure of more than the whole is.
  runs->has_other_counts |= others && others <= INT64_MAX;
  return WS_OK;
}

ws_status_t ws_between_divide_counts(ws_between_t *between, ws_recording_t *recording) {
  const ws_profile_t *profile = recording->profile;
  WS_TRY(ws_bounds_parse(profile, between->text, &between->bounds));
  WS_TRY(WS_RESIZE(&between->runs, profile->runs.count));
  for (size_t id = 0; id < profile->runs.count; id++) {
    ws_divided_runs_t *runs = &between->runs.items[id];
    const char *method = profile->runs.items[id].method;
    WS_TRY(ws_regions_find(profile, method, &between->bounds, &runs->regions));
    for (size_t i = 0; i < recording->counts.count; i++) {
      ws_module_counts_t *counts = &recording->counts.items[i];
      if (!strcmp(ws_count_kind_names[counts->kind], method)) WS_TRY(divide_counts(runs, counts));
    }
  }
  return WS_OK;
}

// NULL if nothing is in the way.
static const char *obstacle(const ws_between_t *between, const ws_metric_t *metric) {
  static const ws_divided_runs_t unknown = {0};
  if (metric->is_of_file) return NULL;
  const ws_bounds_t *bounds = &between->bounds;
  const ws_divided_runs_t *runs =
      metric->run < between->runs.count ? &between->runs.items[metric->run] : &unknown;
  bool is_timed = metric->timed_total == metric->total && metric->aggregation == WS_SUM &&
                  (metric->total || metric->accuracy == WS_SAMPLED);
  if (runs->kind && !strcmp(metric->unit, WS_FUNCTIONS_UNIT))
    return "it sees only first calls; count all calls instead";
  if (runs->kind && !strcmp(metric->unit, WS_COVERED_UNIT))
    return "it sees only what ran at all; count blocks instead";
  if (metric->aggregation == WS_PEAK) return "only that of the whole run is known";
  if (!runs->kind && !is_timed) return "its values have no times";
  if (runs->kind &&
      (bounds->from.is_time || bounds->to.is_time || !(bounds->from.mark || bounds->to.mark))) {
    return "counts are known only at marks, not at times";
  }
  if (!runs->regions.count) return "its runs have no such part";
  if (runs->kind && !runs->regions.own.count) {
    return "each thread counts for itself, and none set both marks";
  }
  return NULL;
}

static bool is_divisible(const ws_metric_t *metric, const void *between) {
  return !obstacle(between, metric);
}

void ws_between_choose_metric(ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count && profile->metric->aggregation == WS_PEAK; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (metric->run == profile->metric->run && metric->aggregation != WS_PEAK) {
      ws_profile_choose_metric(profile, metric);
    }
  }
}

static void divide_timeline(const ws_between_t *between, ws_profile_t *profile) {
  size_t kept = 0;
  for (size_t i = 0; i < profile->timeline.count; i++) {
    ws_event_t event = profile->timeline.items[i];
    if (event.metric == WS_NONE) continue;
    const ws_divided_runs_t *runs = &between->runs.items[profile->metrics.items[event.metric].run];
    if (ws_regions_hold(&runs->regions, profile->nodes.items[event.node].thread, event.time)) {
      profile->timeline.items[kept++] = event;
      continue;
    }
    for (uint32_t id = event.metric; id != WS_NONE; id = profile->metrics.items[id].included_in) {
      ws_metric_t *metric = &profile->metrics.items[id];
      metric->values.items[event.node] -= event.value;
      metric->total -= event.value;
      metric->timed_total -= event.value;
    }
  }
  profile->timeline.count = kept;
}

static void write_bound(ws_writer_t *text, const char *word, const ws_bound_t *bound,
                        const char *missing) {
  const char *quote = bound->mark ? "\"" : "";
  ws_bytes_t name = bound->mark || bound->is_time ? bound->text : ws_bytes_of(missing);
  ws_write_format(text, " %s %s%.*s%s", word, quote, WS_BYTES_ARGUMENTS(name), quote);
}

// Whether any metric of the chosen one's runs does.
static bool sees_inside_functions(const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (metric->run == profile->metric->run && ws_knows_lines(metric)) return true;
  }
  return false;
}

static void describe(const ws_between_t *between, const ws_profile_t *profile, uint64_t whole,
                     ws_writer_t *text) {
  const ws_metric_t *metric = profile->metric;
  const ws_divided_runs_t *runs = &between->runs.items[metric->run];
  const ws_regions_t *regions = &runs->regions;
  ws_write_format(text, "Only");
  write_bound(text, "from", &between->bounds.from, "the start");
  write_bound(text, "to", &between->bounds.to, "the end");
  if (regions->count > 1) ws_write_format(text, ", %zu times", regions->count);
  if (regions->run_count && regions->run_count < profile->run->count) {
    ws_write_format(text, ", in %zu of %" PRIu64 " runs", regions->run_count, profile->run->count);
  }
  if (!runs->kind) {
    ws_write_format(text, ": %" PRIu64 " of %" PRIu64 " %s", metric->total, whole, metric->unit);
  }
  ws_write_format(text, ".");
  for (size_t i = 0; between->bounds.from.mark && i < profile->metrics.count; i++) {
    const ws_metric_t *level = &profile->metrics.items[i];
    if (level->aggregation == WS_LEVEL)
      ws_write_format(text, " '%s' is what each line gained there, less what it lost.",
                      level->name);
  }
  if (regions->unclosed_count) {
    ws_write_format(text, " Left out: %zu more that never ended.", regions->unclosed_count);
  }
  if (runs->has_other_counts) {
    ws_write_format(text, " Left out: the counts of threads that did not set these marks.");
  }
  if (runs->kind && !sees_inside_functions(profile) && between->bounds.from.mark) {
    ws_write_format(text, " A function has run only if it was called in that part.");
  }
}

static ws_status_t name_the_left_out(const ws_between_t *between, ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    const char *cause = obstacle(between, metric);
    if (!cause) continue;
    if (metric == profile->metric) {
      return ws_error("--between %s cannot divide the metric '%s': %s", between->text, metric->name,
                      cause);
    }
    WS_TRY(ws_profile_add_note(profile, "The metric '%s' is left out: %s.", metric->name, cause));
  }
  return WS_OK;
}

static ws_status_t show_lost_marks(const ws_between_t *between, ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    ws_metric_t *metric = &profile->metrics.items[i];
    if (metric->is_of_file || !between->runs.items[metric->run].regions.lacks_marks) continue;
    if (metric->accuracy == WS_EXACT) metric->accuracy = WS_BOUNDED;
    profile->runs.items[metric->run].has_gaps = true;
    WS_TRY(ws_profile_add_warning(profile,
                                  "Incomplete: not all of a thread's marks could be kept, so what "
                                  "lies between its later ones is missing."));
  }
  return WS_OK;
}

// Times per call weigh samples and counts by their numbers of runs.
static void count_runs_with_part(const ws_between_t *between, ws_profile_t *profile) {
  for (size_t id = 0; id < between->runs.count; id++) {
    size_t kept = between->runs.items[id].regions.run_count;
    ws_run_t *runs = &profile->runs.items[id];
    if (kept && kept < runs->count) runs->count = kept;
  }
}

ws_status_t ws_between_divide_metrics(const ws_between_t *between, ws_profile_t *profile) {
  WS_TRY(name_the_left_out(between, profile));
  const ws_bound_t *from = &between->bounds.from;
  if (from->is_time && profile->run->next_start && from->time >= profile->run->next_start) {
    return ws_error("--between %s starts after the end, which is at %.3fs", between->text,
                    (double)profile->run->next_start / 1e9);
  }
  uint64_t whole = profile->metric->total;
  ws_keep_metrics(profile, is_divisible, between);
  profile->executions.lacks_order = true;
  divide_timeline(between, profile);
  ws_writer_t text = {0};
  describe(between, profile, whole, &text);
  count_runs_with_part(between, profile);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = ws_profile_add_warning(profile, ws_writer_text(&text));
  ws_writer_release(&text);
  return status ? status : show_lost_marks(between, profile);
}

void ws_between_release(ws_between_t *between) {
  for (size_t i = 0; i < between->runs.count; i++) {
    ws_regions_release(&between->runs.items[i].regions);
  }
  WS_RELEASE(&between->runs);
}
