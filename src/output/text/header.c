#include "output/text/header.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/split.h"
#include "analysis/table.h"
#include "output/text/sizes.h"

enum { FEW_SAMPLES = 100, MUCH_WAITING_PERCENT = 10, NEARLY_ALL_PERCENT = 90 };

static void print_amount(ws_page_t *page, const ws_profile_t *profile) {
  const ws_metric_t *metric = profile->metric;
  bool has_name = strcmp(ws_metric_title(profile, metric), metric->unit) != 0;
  if (ws_is_size(metric)) {
    ws_page_format(page, "%s%s%s%s", ws_bound_of(metric), ws_bytes_figure(metric->total).text,
                   has_name ? " " : "", has_name ? metric->name : "");
    if (metric->total > 999)
      ws_page_format(page, " (%s bytes)", ws_count_figure(metric->total).text);
  } else {
    ws_page_format(page, "%s %.*s", ws_count_figure(metric->total).text,
                   ws_unit_size(metric, metric->total), metric->unit);
    if (has_name) ws_page_format(page, " (%s)", metric->name);
  }
}

static void print_parts(ws_page_t *page, const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    uint64_t count = profile->runs.items[metric->run].count;
    if (metric->part_count > count) count = metric->part_count;
    if (metric->aggregation != WS_PEAK || count < 2) continue;
    ws_page_sentence(
        page, "Of %s runs or instances, '%s' is the highest, and the other metrics are sums.",
        ws_count_figure(count).text, metric->name);
  }
}

static void print_total(ws_page_t *page, const ws_profile_t *profile) {
  const ws_metric_t *metric = profile->metric;
  const ws_metric_t *calls = ws_calls_metric(profile);
  if (ws_says_only_what_is_covered(profile)) {
    ws_page_format(page, "%s instruction%s ran at least once", ws_count_figure(metric->total).text,
                   ws_plural(metric->total));
    return;
  }
  print_amount(page, profile);
  if (ws_says_only_what_ran(profile)) ws_page_format(page, " ran");
  if (calls && calls != metric && !profile->own_files.count) {
    ws_page_format(page, " executed in %s call%s", ws_count_figure(calls->total).text,
                   ws_plural(calls->total));
  }
  if (metric->rate) ws_page_format(page, " at %" PRIu32 " Hz", metric->rate);
  if (ws_sample_counts(profile).are_both_shown) ws_page_format(page, ", waiting included");
  if (strcmp(metric->name, WS_BUSY_METRIC) == 0) ws_page_format(page, ", blocked calls included");
}

static void print_time_each(ws_page_t *page, const ws_profile_t *profile) {
  const ws_metric_t *time = ws_time_of_executions(profile);
  if (!time) return;
  const ws_run_t *timed = &profile->runs.items[time->run],
                 *counted = ws_runs_of_executions(profile);
  ws_page_sentence(
      page,
      "Times per call and count assume that the sampled and the counted runs did the same work%s.",
      timed->count && counted->count ? "" : " in all");
  if (timed->command && counted->command && timed->command != counted->command) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "Their commands differ: %s was sampled, and %s counted.", timed->command,
                     counted->command);
  }
}

static void print_other_metrics(ws_page_t *page, const ws_profile_t *profile) {
  ws_writer_t text = {0};
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!ws_is_other_metric(profile, metric) || metric == ws_calls_metric(profile)) continue;
    ws_write_format(&text, "%s %s %s%s", text.size ? ";" : "", metric->name, ws_bound_of(metric),
                    ws_metric_figure(metric, metric->total).text);
  }
  if (text.size) ws_page_sentence(page, "Other metrics:%s", ws_writer_text(&text));
  page->failed |= text.failed;
  ws_writer_release(&text);
  print_time_each(page, profile);
}

void ws_print_totals(ws_page_t *page, const ws_profile_t *profile) {
  const ws_run_t *run = profile->run;
  if (profile->metric->is_of_file) {
    ws_print_sizes(page, profile);
    return;
  }
  print_total(page, profile);
  if (run->count > 1) ws_page_format(page, "; %s runs", ws_count_figure(run->count).text);
  if (run->ending) ws_page_format(page, "; %s", run->ending);
  ws_page_end_line(page);
  if (run->wall_time) {
    if (run->cpu_time) ws_page_format(page, "%s CPU, ", ws_time_figure(run->cpu_time).text);
    ws_page_format(page, "%s wall", ws_time_figure(run->wall_time).text);
    if (run->start_up_time) {
      ws_page_format(page, ", after %s of start-up", ws_time_figure(run->start_up_time).text);
    }
    ws_page_end_line(page);
  }
  print_other_metrics(page, profile);
  print_parts(page, profile);
}

static const char *reason_for_nothing(const ws_profile_t *profile) {
  const ws_run_t *run = profile->run;
  if (profile->is_narrowed) return "That part of the run holds nothing.";
  if (!ws_is_sampled(profile->metric)) {
    return ws_knows_idle_functions(profile) ? "Nothing was counted: none of the code ran."
                                            : "Nothing was counted: no code was seen to run.";
  }
  if (ws_sample_counts(profile).waiting)
    return "No samples: the guest was waiting whenever one was taken.";
  if (run->lost_samples) return "No samples: all were lost.";
  if (!run->ending) return "No samples: the recording ends before the first.";
  if (!profile->metric->rate) return "No samples: the run was not sampled (--rate 0).";
  return "No samples: the guest ended before the first. Give it more work, or raise --rate.";
}

// Only where the gap is too large for chance, and for the cost of signalling a sleeping thread.
static void print_unsampled_cpu_time(ws_page_t *page, const ws_profile_t *profile,
                                     ws_sample_counts_t samples) {
  double due = (double)profile->run->cpu_time * profile->metric->rate / 1e9;
  double gap = due - (double)(samples.running + profile->run->lost_samples);
  if (gap < 0.15 * due || gap < 20 + 0.05 * (double)samples.waiting) return;
  ws_page_style(page, WS_WARNING);
  ws_page_sentence(
      page,
      "Not sampled: %.0f%% of the CPU time, spent in short bursts between waits, as in "
      "many small file operations.%s",
      100 * gap / due,
      profile->metric->included_in == WS_NONE ? "" : " --metric wall shows where.");
}

static void print_sample_warnings(ws_page_t *page, const ws_profile_t *profile) {
  const ws_metric_t *metric = profile->metric;
  if (metric->total && metric->total < FEW_SAMPLES) {
    // Two standard errors of a share of one half.
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page,
                     "Too few samples to trust: a share may be off by %.0f points. Give the guest "
                     "more work%s.",
                     100 / sqrt((double)metric->total), metric->rate ? ", or raise --rate" : "");
  }
  ws_sample_counts_t samples = ws_sample_counts(profile);
  if (samples.are_both_shown) return;
  uint64_t taken = samples.running + samples.waiting;
  if (ws_knows_lines(metric)) print_unsampled_cpu_time(page, profile, samples);
  if (samples.waiting && ws_reaches(samples.waiting, MUCH_WAITING_PERCENT, taken)) {
    ws_page_sentence(page,
                     "Left out: %s of the time, spent waiting or preempted. See --metric wall.",
                     ws_share_figure(samples.waiting, taken).text);
  }
}

static void print_ratio(ws_page_t *page, const char *title, ws_ratio_t ratio, const char *verb,
                        bool is_known, bool has_more) {
  if (!ratio.total) return;
  const char *least = has_more ? "at least " : "";
  ws_page_sentence(page, "%s %s of %s%s %s (%s%s), %s%s %s", title, ws_count_figure(ratio.ran).text,
                   least, ws_count_figure(ratio.total).text, verb,
                   has_more && is_known ? "at most " : "",
                   ws_share_figure(ratio.ran, ratio.total).text, least,
                   ws_count_figure(ratio.total - ratio.ran).text, ws_idle_word(is_known));
}

void ws_print_coverage_scope(ws_page_t *page, const ws_walk_t *walk) {
  uint64_t dropped = walk->coverage.dropped_functions;
  if (walk->profile->metric->is_of_file) return;
  if (dropped) {
    ws_page_sentence(page,
                     "Totals are of the linked code and %s function%s that the linker dropped.",
                     ws_count_figure(dropped).text, ws_plural(dropped));
  } else if (walk->coverage.functions_run.total) {
    ws_page_sentence(page, "Totals are of the linked code, without what the build dropped.");
  }
  if (walk->coverage.lacks_dropped_lines) ws_page_sentence(page, "%s", WS_UNKNOWN_DROPPED_LINES);
}

static void print_coverage(ws_page_t *page, const ws_walk_t *walk) {
  const ws_coverage_t *coverage = &walk->coverage;
  print_ratio(page, "Functions:", coverage->functions_run, "ran",
              ws_knows_idle_functions(walk->profile), false);
  print_ratio(page, "Lines:    ", coverage->lines_run, "ran", ws_knows_idle_code(walk->profile),
              coverage->lacks_dropped_lines);
  print_ratio(page, "Branches: ", coverage->arms_run, "taken", ws_knows_idle_code(walk->profile),
              false);
  ws_print_coverage_scope(page, walk);
}

void ws_print_header(ws_page_t *page, const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  if (profile->run->command) {
    ws_page_style(page, WS_BOLD);
    ws_page_text(page, profile->run->command, 0);
    ws_page_end_line(page);
  }
  ws_print_totals(page, profile);
  if (!ws_is_sampled(profile->metric) && !profile->metric->is_of_file) print_coverage(page, walk);
  ws_print_cautions(page, walk);
}

void ws_print_cautions(ws_page_t *page, const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  if (ws_says_only_what_is_covered(profile)) {
    ws_page_sentence(page, "The profile says what ran, but not how often or in what order.");
  } else if (profile->executions.method && !walk->coverage.has_order &&
             !ws_is_sampled(profile->metric) && !profile->metric->is_of_file) {
    ws_page_sentence(page, "The profile says which functions ran, but not in what order.");
  }
  for (size_t i = 0; i < profile->warnings.count; i++) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s", profile->warnings.items[i]);
  }
  if (ws_adds_peaks(profile)) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s", WS_ADDED_PEAKS);
  }
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!metric->counts_faults || !metric->total || metric == profile->metric) continue;
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "The program made %s mistake%s: see --metric %s.",
                     ws_count_figure(metric->total).text, ws_plural(metric->total), metric->name);
  }
  if (profile->metric->resolution == WS_RESOLUTION_APPROXIMATE_LINE) {
    ws_page_sentence(page, "Lines are approximate: only some instructions have a known place.");
  }
  if (profile->metric->total == 0 &&
      (ws_is_sampled(profile->metric) ||
       (profile->executions.method && !walk->coverage.functions_run.ran))) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s", reason_for_nothing(profile));
  }
  if (ws_is_sampled(profile->metric)) print_sample_warnings(page, profile);
  uint64_t incomplete = ws_incomplete_value(walk);
  if (incomplete) {
    ws_host_split_t split = ws_host_split_of(walk);
    bool is_of_host = split.has_host && ws_reaches(split.unsure, NEARLY_ALL_PERCENT, incomplete);
    ws_page_sentence(page, "Incomplete stacks: %s of the %s%s.",
                     ws_share_figure(incomplete, profile->metric->total).text,
                     profile->metric->unit,
                     is_of_host ? ", nearly all in the host's own code" : "");
  }
}

void ws_print_notes(ws_page_t *page, const ws_profile_t *profile) {
  if (profile->notes.count) ws_page_end_line(page);
  for (size_t i = 0; i < profile->notes.count; i++) {
    ws_page_sentence(page, "Note: %s", profile->notes.items[i]);
  }
}
