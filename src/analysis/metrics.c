#include "analysis/metrics.h"

#include "base/os/clock.h"

uint64_t ws_unit_time(const ws_metric_t *metric) {
  if (!metric->rate) return 0;
  uint64_t time = (WS_NANOSECONDS_PER_SECOND + (uint64_t)metric->rate / 2) / metric->rate;
  return time && metric->total <= INT64_MAX / time ? time : 0;
}

bool ws_is_of_memory(const ws_profile_t *profile, const ws_metric_t *metric) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *other = &profile->metrics.items[i];
    if (other->run == metric->run && ws_is_size(other)) return true;
  }
  return false;
}

bool ws_is_other_metric(const ws_profile_t *profile, const ws_metric_t *metric) {
  if (profile->metric->is_of_file && !metric->is_of_file) return false;
  return metric != profile->metric && !metric->includes &&
         metric->included_in != profile->metric->id;
}

const ws_metric_t *ws_nth_metric(const ws_profile_t *profile, size_t index) {
  if (index >= profile->metrics.count) return NULL;
  return index ? &profile->metrics.items[index - (index <= profile->metric->id)] : profile->metric;
}

bool ws_is_redundant(const ws_profile_t *profile, const ws_metric_t *metric) {
  return metric != profile->metric && metric->includes &&
         ws_profile_find_metric(profile, metric->includes)->total == metric->total;
}

const ws_metric_t *ws_calls_metric(const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (metric->run == profile->metric->run && strcmp(metric->unit, WS_CALLS_UNIT) == 0)
      return metric;
  }
  return NULL;
}

const ws_metric_t *ws_time_of_executions(const ws_profile_t *profile) {
  if (!profile->executions.has_calls || profile->metric->is_of_file) return NULL;
  if (ws_unit_time(profile->metric)) return profile->metric;
  for (size_t i = 0; i < profile->metrics.count; i++) {
    if (ws_unit_time(&profile->metrics.items[i])) return &profile->metrics.items[i];
  }
  return NULL;
}

const ws_run_t *ws_runs_of_executions(const ws_profile_t *profile) {
  for (size_t i = 0; profile->executions.method && i < profile->runs.count; i++) {
    const ws_run_t *run = &profile->runs.items[i];
    if (strcmp(run->method, profile->executions.method) == 0) return run;
  }
  return NULL;
}

static bool lacks_a_part(const ws_profile_t *profile) {
  const ws_run_t *runs = ws_runs_of_executions(profile);
  return runs && runs->has_gaps;
}

bool ws_knows_idle_code(const ws_profile_t *profile) {
  return !profile->executions.is_inexact && !lacks_a_part(profile);
}

bool ws_knows_idle_functions(const ws_profile_t *profile) {
  return profile->executions.lacks_counts ? ws_knows_idle_code(profile) : !lacks_a_part(profile);
}

ws_timing_t ws_timing_of(const ws_profile_t *profile) {
  ws_timing_t timing = {.metric = ws_time_of_executions(profile)};
  if (!timing.metric) return timing;
  uint64_t timed_runs = profile->runs.items[timing.metric->run].count;
  uint64_t other_runs = ws_runs_of_executions(profile)->count;
  timing.scale = (double)ws_unit_time(timing.metric);
  if (timed_runs && other_runs) timing.scale *= (double)other_runs / (double)timed_runs;
  return timing;
}

ws_sample_counts_t ws_sample_counts(const ws_profile_t *profile) {
  const ws_metric_t *chosen = profile->metric;
  const ws_metric_t *part =
      chosen->includes ? ws_profile_find_metric(profile, chosen->includes) : chosen;
  const ws_metric_t *whole =
      chosen->included_in == WS_NONE ? chosen : &profile->metrics.items[chosen->included_in];
  return (ws_sample_counts_t){part->total, whole->total - part->total,
                              strcmp(chosen->name, WS_WALL_METRIC) == 0};
}

bool ws_has_lines(const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->modules.count; i++) {
    if (profile->modules.items[i].has_lines) return true;
  }
  return false;
}

bool ws_has_order(const ws_profile_t *profile) {
  if (profile->executions.lacks_order) return false;
  size_t firsts = 0;
  for (size_t id = 0; id < profile->functions.count; id++) {
    uint32_t rank = profile->functions.items[id].counts.first_call;
    if (rank > 1) return true;
    firsts += rank;
  }
  return firsts <= 1 || profile->executions.has_calls;
}

const char *ws_profile_title(const ws_profile_t *profile) {
  if (profile->run->command) return profile->run->command;
  return profile->modules.count ? profile->modules.items[0].name : "wasmscope";
}

const char *ws_caveat(const ws_profile_t *profile, size_t index) {
  if (ws_adds_peaks(profile) && index-- == 0) return WS_ADDED_PEAKS;
  if (index < profile->warnings.count) return profile->warnings.items[index];
  index -= profile->warnings.count;
  return index < profile->notes.count ? profile->notes.items[index] : NULL;
}

void ws_notice_caveats(const ws_profile_t *profile, ws_notices_t notices) {
  for (size_t i = 0; ws_caveat(profile, i); i++) ws_notice(notices, "%s", ws_caveat(profile, i));
}
