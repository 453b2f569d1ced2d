#include "output/text/summary.h"

#include "analysis/split.h"
#include "output/text/faults.h"
#include "output/text/header.h"
#include "output/text/table.h"

enum { TOP_FUNCTIONS = 10, TOP_LINES = 8, TOP_OWNERS = 5, TOP_FAULTS = 3 };

// Leaves out what only calls.
static const double any_self = 1e-9;

static void print_host_split(ws_page_t *page, const ws_walk_t *walk) {
  ws_host_split_t split = ws_host_split_of(walk);
  if (!split.has_host) return;
  uint64_t in_host = split.called + split.outside + split.unsure;
  uint64_t total = split.wasm + in_host;
  ws_page_sentence(page, "%s in wasm, %s in its host (%s%s in calls from wasm).",
                   ws_share_figure(split.wasm, total).text, ws_share_figure(in_host, total).text,
                   100 * split.unsure > total ? "at least " : "",
                   ws_share_figure(split.called, total).text);
}

static ws_status_t print_lines(ws_text_view_t *view) {
  return ws_print_table(view, WS_BY_LINE,
                        &(ws_report_options_t){.limit = TOP_LINES, .threshold = any_self});
}

static ws_status_t print_own_lines(const ws_profile_t *own, ws_page_t *page) {
  ws_page_sentence(
      page,
      "Libraries hold much of the cost, so it is first charged to your own lines, as with --own.");
  ws_text_view_t view;
  ws_status_t status = ws_text_view_open(own, false, page->terminal, page->stream, &view);
  return ws_text_view_close(&view, status ? status : print_lines(&view));
}

// Beside a sum of bytes, how many requests they were. Any other metric stands alone.
static const ws_metric_t *companion_of(const ws_profile_t *profile) {
  const ws_metric_t *metric = profile->metric, *next = metric + 1;
  bool has_next = metric->id + 1 < profile->metrics.count && next->run == metric->run;
  return metric->aggregation == WS_SUM && has_next && !ws_is_size(next) ? next : metric;
}

static ws_status_t print_owners(ws_text_view_t *view) {
  const ws_profile_t *profile = view->profile;
  const ws_metric_t *metric = profile->metric;
  static const char *const titles[] = {[WS_SUM] = "Asked for in all",
                                       [WS_LEVEL] = "Still held at the end",
                                       [WS_PEAK] = "Held at the peak"};
  ws_page_end_line(&view->page);
  ws_page_sentence(&view->page, "%s: %s%s", titles[metric->aggregation], ws_bound_of(metric),
                   metric->total ? ws_bytes_figure(metric->total).text : "nothing");
  if (!metric->total) return WS_OK;
  WS_TRY(ws_add_up_instances(&view->names, &view->walk));
  return ws_print_table(
      view, profile->own_files.count ? WS_BY_LINE : WS_BY_FUNCTION,
      &(ws_report_options_t){
          .limit = TOP_OWNERS, .threshold = any_self, .only_beside = companion_of(profile)});
}

// Who has the peaks and the levels, and the first sum of bytes.
static ws_status_t print_memory(ws_text_view_t *view, const ws_profile_t *own) {
  ws_profile_t copy = *own;
  bool has_sum = false;
  for (size_t i = 0; i < own->metrics.count; i++) {
    const ws_metric_t *metric = &own->metrics.items[i];
    if (!ws_is_size(metric) || (metric->aggregation == WS_SUM && has_sum)) continue;
    has_sum |= metric->aggregation == WS_SUM;
    ws_profile_choose_metric(&copy, metric);
    ws_text_view_t part;
    ws_status_t status =
        ws_text_view_open(&copy, false, view->page.terminal, view->page.stream, &part);
    WS_TRY(ws_text_view_close(&part, status ? status : print_owners(&part)));
  }
  for (size_t i = 0; i < view->profile->metrics.count; i++) {
    const ws_metric_t *metric = &view->profile->metrics.items[i];
    if (metric->counts_faults) WS_TRY(ws_print_faults(view, metric, TOP_FAULTS));
  }
  ws_print_notes(&view->page, own);
  return WS_OK;
}

static ws_status_t print_coverage(ws_text_view_t *view) {
  WS_TRY(ws_print_table(view, ws_has_lines(view->profile) ? WS_BY_FILE : WS_BY_FUNCTION,
                        &(ws_report_options_t){.limit = TOP_FUNCTIONS}));
  ws_print_notes(&view->page, view->profile);
  return WS_OK;
}

static ws_status_t print_summary(ws_text_view_t *view, const ws_profile_t *own) {
  WS_TRY(ws_add_up_instances(&view->names, &view->walk));
  ws_print_header(&view->page, &view->walk);
  if (own && ws_is_of_memory(own, own->metric)) return print_memory(view, own);
  if (ws_says_only_what_is_covered(view->profile)) return print_coverage(view);
  print_host_split(&view->page, &view->walk);
  if (own) WS_TRY(print_own_lines(own, &view->page));
  const ws_metric_t *metric = view->profile->metric;
  ws_report_options_t options = {.limit = TOP_FUNCTIONS,
                                 .threshold = metric->is_complete ? 0 : any_self};
  WS_TRY(ws_print_table(view, WS_BY_FUNCTION, &options));
  if (!own && ws_has_lines(view->profile) && ws_has_self_by_line(view->profile, metric))
    WS_TRY(print_lines(view));
  ws_print_notes(&view->page, view->profile);
  return WS_OK;
}

ws_status_t ws_view_summary(const ws_profile_t *profile, const ws_profile_t *own,
                            ws_terminal_t terminal, FILE *stream) {
  ws_text_view_t view;
  ws_status_t status = ws_text_view_open(profile, false, terminal, stream, &view);
  if (!status) status = print_summary(&view, own);
  return ws_text_view_close(&view, status);
}
