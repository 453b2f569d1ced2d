#include "output/text/table.h"

#include <inttypes.h>

enum { GAP = 2, WIDEST_ALIGNED = 36, ROOM_FOR_NAMES = 32, FEWEST_COLUMNS = 3 };

typedef enum column_kind_t {
  VALUE,
  COUNT,
  TIME_EACH,
  ORDER,
  BYTES,
  INSTANCES,
  FUNCTIONS_RUN,
  LINES_RUN
} column_kind_t;

typedef struct column_t {
  column_kind_t kind;
  const char *title;
  const ws_metric_t *metric;  // Of a value.
  uint64_t rest;              // The sum of the rows that are left out, if the column adds up.
  size_t width;
} column_t;

typedef struct printer_t {
  ws_text_view_t *view;
  const ws_profile_t *profile;
  const ws_report_options_t *options;
  ws_table_t table;  // Only the rows that are shown, once they are chosen.
  size_t rest_count;
  uint64_t rest;
  uint64_t hottest;
  bool has_shares;
  bool has_inclusive;
  WS_VECTOR(column_t) columns;
  size_t widths[2];  // Of the texts after the figures, where another follows.
} printer_t;

static ws_status_t add_column(printer_t *printer, bool is_wanted, column_kind_t kind,
                              const char *title) {
  return is_wanted ? WS_PUSH(&printer->columns, (column_t){.kind = kind, .title = title}) : WS_OK;
}

static ws_status_t add_metric(printer_t *printer, const ws_metric_t *metric) {
  return WS_PUSH(&printer->columns,
                 (column_t){.title = ws_metric_title(printer->profile, metric), .metric = metric});
}

static ws_status_t choose_columns(printer_t *printer) {
  const ws_profile_t *profile = printer->profile;
  const ws_executions_t *executions = &profile->executions;
  ws_grouping_t by = printer->table.grouping;
  bool never_ran = printer->options->never_ran;
  bool has_values = !never_ran && !(by == WS_BY_FUNCTION && ws_says_only_what_ran(profile));
  printer->has_shares = has_values && !ws_says_only_what_is_covered(profile);
  bool has_inlining =
      profile->metric->is_of_file && ws_follows_inlining(by) && ws_has_lines(profile);
  printer->has_inclusive = printer->has_shares && (profile->metric->has_stacks || has_inlining) &&
                           by != WS_BY_THREAD && !printer->options->only_beside;
  if (has_values) WS_TRY(add_metric(printer, profile->metric));
  for (size_t i = 0; !never_ran && i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    bool is_wanted = printer->options->only_beside ? metric == printer->options->only_beside
                                                   : metric->total || !metric->counts_faults;
    if (is_wanted && ws_table_has_metric(profile, by, metric)) WS_TRY(add_metric(printer, metric));
  }
  const ws_metric_t *time = never_ran ? NULL : ws_time_of_executions(profile);
  bool has_count = by == WS_BY_LINE && executions->has_blocks;
  bool is_group =
      executions->method && (by == WS_BY_FILE || by == WS_BY_MODULE || by == WS_BY_PACKAGE);
  bool has_bytes = false;
  for (size_t i = 0; i < profile->functions.count; i++)
    has_bytes |= profile->functions.items[i].code.size != 0;
  // Beside time, the order is only in the way unless it is asked for.
  bool has_order = by == WS_BY_FUNCTION && printer->view->walk.coverage.has_order && !never_ran &&
                   ((profile->metric->is_complete && !profile->metric->is_of_file) ||
                    printer->options->sort == WS_SORT_ORDER);
  WS_TRY(add_column(printer, has_count, COUNT, executions->lacks_counts ? "ran" : "count"));
  WS_TRY(add_column(printer, time && has_count && ws_knows_lines(time), TIME_EACH, "self/count"));
  WS_TRY(add_column(printer, time && by == WS_BY_FUNCTION, TIME_EACH, "self/call"));
  WS_TRY(add_column(printer, has_order, ORDER, "order"));
  WS_TRY(add_column(printer, !has_values && has_bytes, BYTES, "bytes"));
  WS_TRY(add_column(printer, ws_without_inlining(by) == WS_BY_GENERIC, INSTANCES, "instances"));
  WS_TRY(add_column(printer, is_group, FUNCTIONS_RUN, "functions ran"));
  return add_column(printer, by == WS_BY_FILE && executions->has_blocks && ws_has_lines(profile),
                    LINES_RUN, "lines ran");
}

// 0 in a column that does not add up.
static uint64_t amount_of(const printer_t *printer, const column_t *column, const ws_row_t *row) {
  if (column->kind == INSTANCES) return row->instances;
  if (column->kind == VALUE) return row->values[column->metric->id];
  return column->kind == BYTES ? printer->profile->functions.items[row->function].code.size : 0;
}

static ws_figure_t amount_figure(const printer_t *printer, const column_t *column,
                                 uint64_t amount) {
  if (column->kind != VALUE) return amount ? ws_count_figure(amount) : (ws_figure_t){0};
  if (column->metric == printer->profile->metric) return ws_value_figure(column->metric, amount);
  return ws_metric_figure(column->metric, amount);
}

static ws_figure_t ratio_figure(ws_ratio_t ratio) {
  ws_figure_t figure = {0};
  if (!ratio.total) return figure;
  (void)snprintf(figure.text, sizeof figure.text, "%.13s of %.13s", ws_count_figure(ratio.ran).text,
                 ws_count_figure(ratio.total).text);
  return figure;
}

static ws_figure_t executions_figure(const ws_profile_t *profile, uint64_t count) {
  if (!profile->executions.lacks_counts) return ws_count_figure(count);
  ws_figure_t figure = {"yes"};
  // Without counts, as much is known of functions as of lines.
  if (!count) {
    (void)snprintf(figure.text, sizeof figure.text, "%s",
                   ws_idle_word(ws_knows_idle_code(profile)));
  }
  return figure;
}

// For the rows that are left out if `row` is NULL.
static ws_figure_t figure_of(const printer_t *printer, const column_t *column,
                             const ws_row_t *row) {
  const ws_profile_t *profile = printer->profile;
  const ws_figure_t blank = {0};
  if (!row) return amount_figure(printer, column, column->rest);
  switch (column->kind) {
    case COUNT:
      return row->group.file && row->counts.lines.total
                 ? executions_figure(profile, row->counts.count)
                 : blank;
    case TIME_EACH:
      return ws_short_time_figure(ws_row_time_each(printer->view->walk.timing, row));
    case ORDER:
      return amount_figure(printer, column,
                           profile->functions.items[row->function].counts.first_call);
    case FUNCTIONS_RUN:
      return ratio_figure(row->counts.functions);
    case LINES_RUN:
      return ratio_figure(row->counts.lines);
    default: {
      // What only the guest's code is counted for is unknown, not 0, in its host.
      uint64_t amount = amount_of(printer, column, row);
      bool is_unknown = !amount && column->metric && column->metric->is_complete &&
                        row->group.kind != WS_FUNCTION_GUEST;
      return is_unknown ? blank : amount_figure(printer, column, amount);
    }
  }
}

// A function that ran is a finding even without a value, and so is a file or module that did not.
static bool is_listed(const printer_t *printer, const ws_row_t *row) {
  ws_grouping_t by = printer->table.grouping;
  if (row->inclusive || printer->options->never_ran) return true;
  for (size_t i = 0; i < printer->profile->metrics.count; i++) {
    if (row->values[i]) return true;
  }
  if (by == WS_BY_FUNCTION) return row->counts.functions.ran;
  return (by == WS_BY_FILE || by == WS_BY_MODULE || by == WS_BY_PACKAGE) &&
         (row->counts.functions.total || row->counts.lines.total);
}

static void choose_rows(printer_t *printer) {
  const ws_report_options_t *options = printer->options;
  ws_rows_t *rows = &printer->table.rows;
  size_t shown = 0;
  bool by_inclusive = ws_ranks_by_inclusive(printer->profile, printer->table.grouping);
  for (size_t i = 0; i < rows->count; i++) {
    ws_row_t row = rows->items[i];
    if (!is_listed(printer, &row)) continue;
    if (row.self > printer->hottest) printer->hottest = row.self;
    if (shown < options->limit && ws_reaches(by_inclusive ? row.inclusive : row.self,
                                             options->threshold, printer->profile->metric->total)) {
      rows->items[shown++] = row;
      continue;
    }
    printer->rest_count++;
    printer->rest += row.self;
    for (size_t at = 0; at < printer->columns.count; at++) {
      printer->columns.items[at].rest += amount_of(printer, &printer->columns.items[at], &row);
    }
  }
  rows->count = shown;
  // A threshold asks for rows with a value of their own.
  if (options->threshold > 0 && printer->rest == 0) printer->rest_count = 0;
}

static void widen(size_t *inout_width, size_t wanted) {
  if (wanted > *inout_width && wanted <= WIDEST_ALIGNED) *inout_width = wanted;
}

static const ws_thread_t *thread_of(const printer_t *printer, const ws_row_t *row) {
  return &printer->profile->threads.items[row->group.thread];
}

// Prints it unless it is only to be measured, and gives its width.
static size_t print_thread(const printer_t *printer, const ws_thread_t *thread,
                           bool only_measures) {
  ws_writer_t text = {0};
  ws_write_thread_name(&text, thread);
  if (thread->name && thread->number) ws_write_format(&text, " (%" PRIu32 ")", thread->number);
  size_t width = ws_text_columns(ws_writer_text(&text));
  if (!only_measures) ws_page_text(&printer->view->page, ws_writer_text(&text), 0);
  printer->view->page.failed |= text.failed;
  ws_writer_release(&text);
  return width;
}

// The header has the totals of the metrics that a narrow terminal has no room for.
static void fit_columns(printer_t *printer) {
  size_t room = printer->view->page.terminal.columns;
  size_t width = (size_t)2 * WS_SHARE_COLUMNS + ROOM_FOR_NAMES;
  if (!room || !ws_is_of_memory(printer->profile, printer->profile->metric)) return;
  for (size_t at = 0; at < printer->columns.count; at++) {
    width += GAP + printer->columns.items[at].width;
    if (at >= FEWEST_COLUMNS && width > room) printer->columns.count = at;
  }
}

static void lay_out(printer_t *printer) {
  ws_text_view_t *view = printer->view;
  const ws_rows_t *rows = &printer->table.rows;
  for (size_t at = 0; at < printer->columns.count; at++) {
    column_t *column = &printer->columns.items[at];
    column->width = ws_text_columns(column->title);
    if (column->metric)
      widen(&column->width, strlen(amount_figure(printer, column, column->metric->total).text));
    widen(&column->width, strlen(figure_of(printer, column, NULL).text));
    for (size_t i = 0; i < rows->count; i++) {
      widen(&column->width, strlen(figure_of(printer, column, &rows->items[i]).text));
    }
  }
  fit_columns(printer);
  printer->widths[0] = ws_place_columns(view, NULL, 0);
  printer->widths[1] = strlen("function");
  for (size_t i = 0; i < rows->count; i++) {
    const ws_row_t *row = &rows->items[i];
    if (printer->table.grouping == WS_BY_THREAD) {
      widen(&printer->widths[0], print_thread(printer, thread_of(printer, row), true));
    } else if (row->group.line) {
      widen(&printer->widths[0], ws_place_columns(view, row->group.file, row->group.line));
      widen(&printer->widths[1], ws_text_columns(ws_shown_name(view, row)));
    }
  }
}

static void next_column(ws_page_t *page, size_t start, size_t width) {
  ws_page_pad_to(page, (page->column > start + width ? page->column : start + width) + GAP);
}

static void print_heading(const printer_t *printer) {
  ws_page_t *page = &printer->view->page;
  ws_grouping_t by = printer->table.grouping;
  if (!printer->options->only_beside) ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  if (printer->has_shares) ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "self");
  if (printer->has_inclusive) ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "incl.");
  for (size_t i = 0; i < printer->columns.count; i++) {
    const column_t *column = &printer->columns.items[i];
    ws_page_right(page, column->title, GAP + column->width);
  }
  size_t start = page->column + GAP;
  ws_page_format(page, "  %s%s",
                 printer->profile->own_files.count && by == WS_BY_LINE ? "own " : "",
                 ws_grouping_names[ws_without_inlining(by)]);
  if (printer->options->never_ran) {
    ws_page_format(page, " that %s", ws_idle_phrase(ws_knows_idle_functions(printer->profile)));
  }
  if (by == WS_BY_LINE || by == WS_BY_THREAD) {
    next_column(page, start, printer->widths[0]);
    ws_page_format(page, "%s", by == WS_BY_LINE ? "function" : "process");
  }
  ws_page_end_line(page);
}

static void print_figures(const printer_t *printer, const ws_row_t *row) {
  ws_page_t *page = &printer->view->page;
  if (row && printer->has_shares) ws_page_heat(page, row->self, printer->hottest);
  if (printer->has_shares) ws_page_share(page, row ? row->self : printer->rest);
  ws_page_style(page, WS_PLAIN);
  if (printer->has_inclusive) ws_page_share(page, row ? row->inclusive : 0);
  for (size_t i = 0; i < printer->columns.count; i++) {
    const column_t *column = &printer->columns.items[i];
    ws_page_right(page, figure_of(printer, column, row).text, GAP + column->width);
  }
  ws_page_format(page, "  ");
}

static ws_status_t print_line(const printer_t *printer, const ws_row_t *row) {
  ws_text_view_t *view = printer->view;
  size_t start = view->page.column;
  ws_print_place(view, row->group.file, row->group.line);
  next_column(&view->page, start, printer->widths[0]);
  ws_print_function(view, row, 0);
  next_column(&view->page, start, printer->widths[0] + GAP + printer->widths[1]);
  ws_page_style(&view->page, WS_DIM);
  return ws_print_statement(view, row->group.file, row->group.line);
}

static void print_function(const printer_t *printer, const ws_row_t *row) {
  ws_text_view_t *view = printer->view;
  const ws_position_t *first =
      printer->options->never_ran
          ? ws_first_position(&view->profile->functions.items[row->function])
          : NULL;
  ws_print_function(view, row, first ? GAP + ws_place_columns(view, first->file, first->line) : 0);
  if (!first) return;
  ws_page_style(&view->page, WS_DIM);
  ws_page_format(&view->page, "  ");
  ws_print_place(view, first->file, first->line);
}

static void print_group(const printer_t *printer, const ws_row_t *row) {
  ws_page_t *page = &printer->view->page;
  ws_writer_t name = {0};
  ws_write_group_name(&name, &printer->view->names, printer->table.grouping, row);
  (row->instances ? ws_page_name : ws_page_text)(page, ws_writer_text(&name), 0);
  page->failed |= name.failed;
  ws_writer_release(&name);
}

static ws_status_t print_name(const printer_t *printer, const ws_row_t *row) {
  ws_page_t *page = &printer->view->page;
  if (printer->table.grouping == WS_BY_LINE) return print_line(printer, row);
  if (printer->table.grouping == WS_BY_THREAD) {
    const ws_thread_t *thread = thread_of(printer, row);
    size_t start = page->column;
    (void)print_thread(printer, thread, false);
    next_column(page, start, printer->widths[0]);
    ws_page_text(page, ws_process_name(printer->profile, thread), sizeof " (4194304)");
    if (thread->process_number) ws_page_format(page, " (%" PRIu32 ")", thread->process_number);
  } else if (ws_without_inlining(printer->table.grouping) == WS_BY_FUNCTION) {
    print_function(printer, row);
  } else {
    print_group(printer, row);
  }
  return WS_OK;
}

static ws_status_t print_table(printer_t *printer, ws_grouping_t grouping) {
  const ws_report_options_t *options = printer->options;
  ws_page_t *page = &printer->view->page;
  ws_table_t *table = &printer->table;
  WS_TRY(ws_table_make(&printer->view->walk, grouping, table));
  if (grouping == WS_BY_FUNCTION) {
    WS_TRY(ws_sort_functions(printer->profile, options->sort, options->never_ran, table));
  }
  WS_TRY(choose_columns(printer));
  choose_rows(printer);
  if (!table->rows.count && !printer->rest_count) {
    if (!options->never_ran) return WS_OK;
    ws_page_end_line(page);
    ws_page_sentence(page, "Every function ran.");
    return WS_OK;
  }
  lay_out(printer);
  print_heading(printer);
  for (size_t i = 0; i < table->rows.count; i++) {
    print_figures(printer, &table->rows.items[i]);
    WS_TRY(print_name(printer, &table->rows.items[i]));
    ws_page_end_line(page);
  }
  if (!printer->rest_count) return WS_OK;
  print_figures(printer, NULL);
  ws_page_style(page, WS_DIM);
  ws_page_format(page, "... %s more", ws_count_figure(printer->rest_count).text);
  ws_page_end_line(page);
  return WS_OK;
}

ws_status_t ws_print_table(ws_text_view_t *view, ws_grouping_t grouping,
                           const ws_report_options_t *options) {
  printer_t printer = {.view = view, .profile = view->profile, .options = options};
  ws_status_t status = print_table(&printer, grouping);
  ws_table_release(&printer.table);
  WS_RELEASE(&printer.columns);
  return status;
}
