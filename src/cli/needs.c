#include "cli/needs.h"

#include "analysis/metrics.h"

static const char *what_was_counted(const ws_executions_t *executions) {
  if (!executions->method) return "was not counted";
  if (executions->lacks_counts) return "says only what ran";
  if (!executions->has_calls) return "says only which functions ran";
  if (executions->method == ws_count_kind_names[WS_COUNT_CALLS]) return "counts only calls";
  return "counts stacks, by whole functions";
}

ws_status_t ws_need_counts(const ws_profile_t *profile, ws_count_kind_t kind, const char *what) {
  const ws_executions_t *executions = &profile->executions;
  bool knows = kind == WS_COUNT_BLOCKS  ? executions->has_blocks
               : kind == WS_COUNT_CALLS ? executions->has_calls
                                        : executions->method != NULL;
  if (knows) return WS_OK;
  if (!executions->method && profile->metric->is_of_file) {
    return ws_error("%s needs a profile after the module, made with --count %s", what,
                    ws_count_kind_names[kind]);
  }
  if (!executions->method && profile->is_narrowed) {
    return ws_error(
        "%s needs a profile made with --count %s, and cannot go with --focus, --ignore or a "
        "--between that leaves the counts out",
        what, ws_count_kind_names[kind]);
  }
  if (!executions->method && !ws_is_sampled(profile->metric)) {
    return ws_error("%s does not apply to %s", what, profile->metric->name);
  }
  return ws_error("%s needs a profile made with --count %s, and this one %s", what,
                  ws_count_kind_names[kind], what_was_counted(executions));
}

ws_status_t ws_need_coverage(const ws_profile_t *profile, const char *what) {
  WS_TRY(ws_need_counts(profile, WS_COUNT_BLOCKS, what));
  return profile->mixed_builds ? ws_error("%s", profile->mixed_builds) : WS_OK;
}

ws_status_t ws_need_lines(const ws_profile_t *profile, const char *what) {
  if (ws_knows_lines(profile->metric)) return WS_OK;
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!ws_knows_lines(metric)) continue;
    return ws_error(
        "%s looks inside functions, and the metric '%s' is of whole ones; try --metric %s", what,
        profile->metric->name, metric->name);
  }
  if (!ws_is_sampled(profile->metric)) return ws_need_counts(profile, WS_COUNT_BLOCKS, what);
  return ws_error(
      "%s looks inside functions, and these samples are of whole ones; use --count blocks", what);
}

ws_status_t ws_need_stacks(const ws_profile_t *profile, const char *option) {
  if (profile->metric->has_stacks) return WS_OK;
  if (profile->metric->is_of_file) {
    return ws_error("--%s needs stacks, and sizes have none%s", option,
                    strcmp(option, "function") == 0
                        ? "; annotate MODULE --function shows a function's bytes"
                        : "");
  }
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!metric->has_stacks) continue;
    return ws_error("--%s needs stacks, and the metric '%s' has none; try --metric %s", option,
                    profile->metric->name, metric->name);
  }
  return ws_error("--%s needs stacks, and this profile has none; %s", option,
                  profile->executions.has_blocks && strcmp(option, "function") == 0
                      ? "annotate --function shows a function's counts"
                      : "samples and --count stacks have them");
}

static ws_status_t check_sort(const ws_profile_t *profile, ws_sort_t sort) {
  if (sort == WS_SORT_SELF) return WS_OK;
  bool has_calls_apart =
      profile->executions.lacks_counts && ws_profile_find_metric(profile, WS_CALLS_UNIT);
  if (sort == WS_SORT_CALLS && has_calls_apart) {
    return ws_error(
        "--sort calls cannot order a profile that also has runs with --count coverage; use "
        "--metric calls");
  }
  if (sort == WS_SORT_CALLS) return ws_need_counts(profile, WS_COUNT_CALLS, "--sort calls");
  WS_TRY(ws_need_counts(profile, WS_COUNT_ORDER, "--sort order"));
  if (ws_has_order(profile)) return WS_OK;
  if (has_calls_apart ||
      (profile->executions.lacks_counts && ws_profile_find_metric(profile, WS_FUNCTIONS_UNIT))) {
    return ws_error("--sort order cannot order a profile that also has runs with --count coverage");
  }
  return ws_error("--sort order needs the ranks of first calls, and this profile has none");
}

ws_status_t ws_check_report(const ws_profile_t *profile, const ws_report_options_t *options) {
  const ws_metric_t *metric = profile->metric;
  if (options->tree) WS_TRY(ws_need_stacks(profile, "tree"));
  if (options->function) WS_TRY(ws_need_stacks(profile, "function"));
  if (options->by == WS_BY_SECTION && !metric->is_of_file)
    return ws_error("--by section is for the size of a module: see `wasmscope size`");
  if (options->by == WS_BY_LINE) WS_TRY(ws_need_lines(profile, "--by line"));
  if (options->by == WS_BY_FILE && !(metric->is_complete && profile->executions.method)) {
    WS_TRY(ws_need_lines(profile, "--by file"));
  }
  if (options->inlined && !ws_is_sampled(metric)) WS_TRY(ws_need_lines(profile, "--inlined"));
  if (options->never_ran) WS_TRY(ws_need_counts(profile, WS_COUNT_ORDER, "--never-ran"));
  return check_sort(profile, options->sort);
}

ws_status_t ws_check_annotate(const ws_profile_t *profile, bool with_native_code) {
  WS_TRY(ws_need_lines(profile, "annotate"));
  if (with_native_code && profile->metric->is_of_file)
    return ws_error("--view native needs samples, and this is a module");
  if (!with_native_code || !ws_is_of_executions(profile, profile->metric)) return WS_OK;
  return ws_error("--view native needs samples, and this profile counts wasm instructions");
}
