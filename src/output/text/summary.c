#include "output/text/summary.h"

#include "analysis/split.h"
#include "output/text/header.h"
#include "output/text/table.h"

enum { TOP_FUNCTIONS = 10, TOP_LINES = 8 };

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

static ws_status_t print_summary(ws_text_view_t *view, const ws_profile_t *own) {
  WS_TRY(ws_add_up_instances(&view->names, &view->walk));
  ws_print_header(&view->page, &view->walk);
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
