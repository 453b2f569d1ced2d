#include <inttypes.h>

#include "analysis/calls.h"
#include "analysis/find.h"
#include "output/report.h"
#include "output/text/faults.h"
#include "output/text/header.h"
#include "output/text/table.h"

enum { WIDEST_INDENT = 60 };

// Past the room for it, depth is given as a number.
static void print_indent(ws_page_t *page, uint32_t depth) {
  size_t widest = page->terminal.columns ? page->terminal.columns * 2 / 5 : WIDEST_INDENT;
  uint32_t level = 0;
  ws_page_style(page, WS_DIM);
  for (; level < depth && level < widest / 2; level++) ws_page_format(page, "| ");
  if (level < depth) ws_page_format(page, "(%" PRIu32 ") ", depth);
  ws_page_style(page, WS_PLAIN);
}

// 0 for a profile that does not know calls.
static int calls_columns(const ws_profile_t *profile, const ws_call_tree_t *tree) {
  enum { GAP = 2 };
  uint64_t most = 0;
  for (size_t i = 0; i < tree->count; i++) {
    if (tree->items[i].calls > most) most = tree->items[i].calls;
  }
  return ws_calls_metric(profile) && ws_calls_metric(profile) != profile->metric
             ? GAP + ws_count_columns(most, "calls")
             : 0;
}

static uint64_t hottest_branch(const ws_call_tree_t *tree) {
  uint64_t hottest = 0;
  for (size_t i = 0; i < tree->count; i++) {
    if (tree->items[i].self > hottest) hottest = tree->items[i].self;
  }
  return hottest;
}

static void print_branch(ws_text_view_t *view, const ws_table_t *table, const ws_branch_t *branch,
                         uint64_t hottest, int columns) {
  static const char recursive[] = " [recursive]";
  ws_page_t *page = &view->page;
  ws_page_heat(page, branch->self, hottest);
  ws_page_share(page, branch->self);
  ws_page_style(page, WS_PLAIN);
  ws_page_share(page, branch->inclusive);
  ws_page_format(page, "%*s  ", columns,
                 columns && branch->calls ? ws_count_figure(branch->calls).text : "");
  print_indent(page, branch->depth);
  ws_print_function(view, &table->rows.items[branch->row], branch->recursive * strlen(recursive));
  if (branch->recursive) {
    ws_page_style(page, WS_DIM);
    ws_page_format(page, "%s", recursive);
  }
  ws_page_end_line(page);
}

static ws_status_t print_tree(ws_text_view_t *view, const ws_table_t *table, uint32_t root,
                              const ws_report_options_t *options) {
  ws_page_t *page = &view->page;
  ws_call_tree_t tree;
  ws_status_t status = ws_call_tree_make(view->profile, table, root, options->threshold, &tree);
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  int columns = calls_columns(view->profile, &tree);
  ws_page_format(page, "%*s%*s%*s  call tree", WS_SHARE_COLUMNS, "self", WS_SHARE_COLUMNS, "incl.",
                 columns, columns ? "calls" : "");
  ws_page_end_line(page);
  uint64_t rest =
      root == WS_NONE ? view->profile->metric->total : table->rows.items[root].inclusive;
  uint64_t hottest = hottest_branch(&tree);
  for (size_t i = 0; i < tree.count && i < options->limit; i++) {
    print_branch(view, table, &tree.items[i], hottest, columns);
    rest -= tree.items[i].self;
  }
  if (rest) {
    ws_page_share(page, rest);
    ws_page_share(page, 0);
    ws_page_style(page, WS_DIM);
    ws_page_format(page, "%*s  ... in calls under %g%%%s", columns, "", options->threshold,
                   tree.count > options->limit ? " or past the limit" : "");
    ws_page_end_line(page);
  }
  WS_RELEASE(&tree);
  return status;
}

static void print_edges(ws_text_view_t *view, const ws_table_t *table, const ws_call_edges_t *edges,
                        const char *title, const ws_report_options_t *options) {
  ws_page_t *page = &view->page;
  int count_columns =
      (int)(strlen(ws_count_figure(page->total).text) + strlen(view->profile->metric->unit));
  if (ws_is_size(view->profile->metric)) count_columns = WS_BYTES_COLUMNS + 1;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  ws_page_format(page, "%*s %*s  %s", WS_SHARE_COLUMNS, "incl.", count_columns,
                 view->profile->metric->unit, title);
  ws_page_end_line(page);
  size_t shown = 0;
  for (; shown < edges->count && shown < options->limit; shown++) {
    const ws_call_edge_t *edge = &edges->items[shown];
    if (!ws_reaches(edge->value, options->threshold, page->total)) break;
    ws_page_heat(page, edge->value, edges->items[0].value);
    ws_page_share(page, edge->value);
    ws_page_style(page, WS_PLAIN);
    ws_page_format(page, " %*s  ", count_columns,
                   ws_value_figure(view->profile->metric, edge->value).text);
    ws_print_function(view, &table->rows.items[edge->row], 0);
    ws_page_end_line(page);
  }
  if (shown && shown == edges->count) return;
  ws_page_style(page, WS_DIM);
  ws_page_format(page, "%*s   ", WS_SHARE_COLUMNS + count_columns, "");
  if (edges->count) {
    ws_page_sentence(page, "... %s more", ws_count_figure(edges->count - shown).text);
  } else {
    ws_page_sentence(page, "none seen");
  }
}

static ws_status_t print_neighbours(ws_text_view_t *view, const ws_table_t *table, uint32_t chosen,
                                    const ws_report_options_t *options) {
  ws_page_t *page = &view->page;
  const ws_row_t *row = &table->rows.items[chosen];
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  ws_print_function(view, row, 0);
  ws_page_end_line(page);
  ws_page_sentence(page, "%s self, %s inclusive. Shares are of all %s.",
                   ws_share_figure(row->self, page->total).text,
                   ws_share_figure(row->inclusive, page->total).text, view->profile->metric->unit);
  ws_neighbours_t neighbours;
  ws_status_t status = ws_neighbours_make(&view->walk, table, chosen, &neighbours);
  if (!status) {
    if (neighbours.lacks_recursion) {
      ws_page_sentence(page,
                       "Its recursive calls count with the outermost one, and are not listed.");
    }
    print_edges(view, table, &neighbours.callers, "callers", options);
    print_edges(view, table, &neighbours.callees, "callees", options);
  }
  ws_neighbours_release(&neighbours);
  return status;
}

static ws_status_t print_calls(ws_text_view_t *view, const ws_table_t *table,
                               const ws_report_options_t *options) {
  uint32_t chosen = WS_NONE;
  if (options->function) {
    WS_TRY(ws_find_function(&view->names, &view->walk, table, options->function, &chosen));
  }
  ws_print_header(&view->page, &view->walk);
  if (options->tree) WS_TRY(print_tree(view, table, chosen, options));
  return chosen == WS_NONE ? WS_OK : print_neighbours(view, table, chosen, options);
}

static ws_status_t print_report(ws_text_view_t *view, const ws_report_options_t *options) {
  if (view->profile->metric->total && (options->tree || options->function)) {
    ws_table_t table;
    ws_status_t status = ws_table_make(&view->walk, ws_report_functions(options), &table);
    if (!status) status = print_calls(view, &table, options);
    ws_table_release(&table);
    return status;
  }
  ws_print_header(&view->page, &view->walk);
  ws_grouping_t by = ws_report_grouping(options, options->by);
  if (!view->profile->metric->total && by != WS_BY_FUNCTION) return WS_OK;
  WS_TRY(ws_print_table(view, by, options));
  if (by == WS_BY_FUNCTION) ws_print_details(view, options);
  const ws_metric_t *metric = view->profile->metric;
  return metric->counts_faults ? ws_print_faults(view, metric, options->limit) : WS_OK;
}

ws_status_t ws_report_text(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  ws_text_view_t view;
  ws_status_t status =
      ws_text_view_open(profile, options->raw_names, options->terminal, stream, &view);
  if (!status && !options->never_ran) status = ws_add_up_instances(&view.names, &view.walk);
  if (!status) status = print_report(&view, options);
  if (!status) ws_print_notes(&view.page, profile);
  return ws_text_view_close(&view, status);
}
