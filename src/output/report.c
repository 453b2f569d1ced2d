#include "output/report.h"

#include "analysis/facts.h"

static ws_status_t check_sort(const ws_profile_t *profile, ws_sort_t sort) {
  if (sort == WS_SORT_CALLS) return ws_need_counts(profile, WS_COUNT_CALLS, "--sort calls");
  if (sort != WS_SORT_ORDER) return WS_OK;
  WS_TRY(ws_need_counts(profile, WS_COUNT_ORDER, "--sort order"));
  if (ws_has_order(profile)) return WS_OK;
  return ws_error("--sort order needs the ranks of first calls, and this profile has none");
}

ws_status_t ws_report_check(const ws_profile_t *profile, const ws_report_options_t *options) {
  if (!profile->has_stacks && (options->tree || options->function)) {
    return ws_error("--%s needs stacks, and this profile has none%s",
                    options->tree ? "tree" : "function",
                    options->function && profile->counted == WS_COUNT_BLOCKS
                        ? "; annotate --function shows a function's counts"
                        : "");
  }
  if (ws_has_dispatches(profile) && (options->by == WS_BY_LINE || options->by == WS_BY_FILE)) {
    return ws_error("--by %s needs source lines, and IREE records none",
                    options->by == WS_BY_LINE ? "line" : "file");
  }
  if (options->by == WS_BY_LINE) WS_TRY(ws_need_sampled_lines(profile, "--by line"));
  if (options->by == WS_BY_FILE) WS_TRY(ws_need_sampled_lines(profile, "--by file"));
  if (options->never_ran) WS_TRY(ws_need_counts(profile, WS_COUNT_ORDER, "--never-ran"));
  if (profile->counted && (options->by == WS_BY_LINE || options->inlined)) {
    WS_TRY(ws_need_counts(profile, WS_COUNT_BLOCKS, options->inlined ? "--inlined" : "--by line"));
  }
  return check_sort(profile, options->sort);
}
