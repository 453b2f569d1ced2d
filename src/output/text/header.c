#include "output/text/header.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/table.h"

enum { FEW_SAMPLES = 100, MUCH_WAITING_PERCENT = 10 };

uint64_t ws_incomplete_value(const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  if (!profile->has_stacks) return 0;
  ws_tally_t tally = {0};
  for (size_t i = 0; i < walk->steps.count; i++) {
    const ws_walk_step_t *step = &walk->steps.items[i];
    uint32_t function = profile->frames.items[step->frame].function;
    if (profile->functions.items[function].kind == WS_FUNCTION_MARKER) ws_tally_step(&tally, step);
  }
  return tally.value;
}

static void print_total(ws_page_t *page, const ws_profile_t *profile) {
  size_t size = strlen(profile->unit);
  if (profile->total == 1 && size && profile->unit[size - 1] == 's') size--;
  ws_page_format(page, "%s %.*s", ws_count_figure(profile->total).text, (int)size, profile->unit);
  if (profile->counted == WS_COUNT_ORDER) ws_page_format(page, " ran");
  if (profile->counted >= WS_COUNT_BLOCKS) {
    uint64_t calls = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
      calls += profile->functions.items[i].counts.calls;
    }
    ws_page_format(page, " executed in %s call%s", ws_count_figure(calls).text, ws_plural(calls));
  }
  if (profile->counted) return;
  if (profile->run.rate) ws_page_format(page, " at %" PRIu32 " Hz", profile->run.rate);
  if (profile->run.includes_waiting) ws_page_format(page, ", waiting included");
}

void ws_print_totals(ws_page_t *page, const ws_profile_t *profile) {
  const ws_run_t *run = &profile->run;
  print_total(page, profile);
  if (run->ending) ws_page_format(page, "; %s", run->ending);
  ws_page_end_line(page);
  if (!run->wall_time) return;
  if (run->cpu_time) ws_page_format(page, "%s CPU, ", ws_time_figure(run->cpu_time).text);
  ws_page_format(page, "%s wall", ws_time_figure(run->wall_time).text);
  if (run->start_up_time) {
    ws_page_format(page, ", after %s of start-up", ws_time_figure(run->start_up_time).text);
  }
  ws_page_end_line(page);
}

static const char *reason_for_nothing(const ws_profile_t *profile) {
  const ws_run_t *run = &profile->run;
  if (!ws_is_sampled(profile)) return "Nothing was counted: none of the code ran.";
  if (run->waiting_samples) return "No samples: the guest was waiting whenever one was taken.";
  if (run->lost_samples) return "No samples: all were lost.";
  if (!run->ending) return "No samples: the recording ends before the first.";
  if (!run->rate) return "No samples: the run was not sampled (--rate 0).";
  return "No samples: the guest ended before the first. Give it more work, or raise --rate.";
}

// Only where the gap is too large for chance, and for the cost of signalling a sleeping thread.
static void print_unsampled_cpu_time(ws_page_t *page, const ws_run_t *run) {
  if (!run->rate || run->includes_waiting) return;
  double due = (double)run->cpu_time * run->rate / 1e9;
  double gap = due - (double)(run->running_samples + run->lost_samples);
  if (gap < 0.15 * due || gap < 20 + 0.05 * (double)run->waiting_samples) return;
  ws_page_style(page, WS_WARNING);
  ws_page_sentence(
      page,
      "Not sampled: %.0f%% of the CPU time, spent in short bursts between waits, as in "
      "many small file operations. --clock wall shows where.",
      100 * gap / due);
}

static void print_sample_warnings(ws_page_t *page, const ws_profile_t *profile) {
  const ws_run_t *run = &profile->run;
  if (profile->total && profile->total < FEW_SAMPLES) {
    // Two standard errors of a share of one half.
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page,
                     "Too few samples to trust: a share may be off by %.0f points. Give the guest "
                     "more work%s.",
                     100 / sqrt((double)profile->total), run->rate ? ", or raise --rate" : "");
  }
  uint64_t taken = run->running_samples + run->waiting_samples;
  if (run->lost_samples) {
    ws_page_sentence(page, "Lost: %s sample%s, %s of those that were due.",
                     ws_count_figure(run->lost_samples).text, ws_plural(run->lost_samples),
                     ws_share_figure(run->lost_samples, taken + run->lost_samples).text);
  }
  // Node's CPU time includes its start and V8's own threads, which are never sampled.
  if (!profile->only_functions) print_unsampled_cpu_time(page, run);
  if (!run->includes_waiting && run->waiting_samples &&
      ws_reaches(run->waiting_samples, MUCH_WAITING_PERCENT, taken)) {
    ws_page_sentence(page,
                     "Left out: %s of the time, spent waiting or preempted. See --clock wall.",
                     ws_share_figure(run->waiting_samples, taken).text);
  }
}

static void print_ratio(ws_page_t *page, const char *title, ws_ratio_t ratio, const char *verb) {
  if (!ratio.total) return;
  ws_page_sentence(page, "%s %s of %s %s (%s), %s never", title, ws_count_figure(ratio.ran).text,
                   ws_count_figure(ratio.total).text, verb,
                   ws_share_figure(ratio.ran, ratio.total).text,
                   ws_count_figure(ratio.total - ratio.ran).text);
}

void ws_print_coverage_scope(ws_page_t *page, const ws_walk_t *walk) {
  uint64_t dropped = walk->coverage.dropped_functions;
  if (dropped) {
    ws_page_sentence(page,
                     "Totals are of the linked code and %s function%s that the linker dropped.",
                     ws_count_figure(dropped).text, ws_plural(dropped));
  } else if (walk->coverage.functions_run.total) {
    ws_page_sentence(page, "Totals are of the linked code, without what the build dropped.");
  }
}

static void print_coverage(ws_page_t *page, const ws_walk_t *walk) {
  const ws_coverage_t *coverage = &walk->coverage;
  print_ratio(page, "Functions:", coverage->functions_run, "ran");
  print_ratio(page, "Lines:    ", coverage->lines_run, "ran");
  print_ratio(page, "Branches: ", coverage->arms_run, "taken");
  ws_print_coverage_scope(page, walk);
}

static void print_count_warnings(ws_page_t *page, const ws_walk_t *walk) {
  if (!walk->coverage.has_order) {
    ws_page_sentence(page, "The profile says which functions ran, but not in what order.");
  }
  if (walk->profile->blocks_inexact) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s", ws_inexact_warning);
  }
}

void ws_print_header(ws_page_t *page, const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  if (profile->run.command) {
    ws_page_style(page, WS_BOLD);
    ws_page_text(page, profile->run.command, 0);
    ws_page_end_line(page);
  }
  ws_print_totals(page, profile);
  if (profile->counted) print_coverage(page, walk);
  ws_print_cautions(page, walk);
}

void ws_print_cautions(ws_page_t *page, const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  if (profile->counted) print_count_warnings(page, walk);
  if (profile->total == 0 && !walk->coverage.functions_run.ran) {
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s", reason_for_nothing(profile));
  }
  if (ws_is_sampled(profile)) print_sample_warnings(page, profile);
  uint64_t incomplete = ws_incomplete_value(walk);
  if (incomplete) {
    ws_page_sentence(page, "Incomplete stacks: %s of the %s.",
                     ws_share_figure(incomplete, profile->total).text, profile->unit);
  }
}

void ws_print_notes(ws_page_t *page, const ws_profile_t *profile) {
  if (profile->notes.count) ws_page_end_line(page);
  for (size_t i = 0; i < profile->notes.count; i++) {
    ws_page_sentence(page, "Note: %s", profile->notes.items[i]);
  }
}
