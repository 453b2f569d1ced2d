#include "output/text/functions.h"

enum { GAP = 2 };

// Sorts by rising `first` and `second`, and then leaves rows as they are.
typedef struct sort_key_t {
  uint64_t first;
  uint64_t second;
  const ws_row_t *row;
} sort_key_t;

static int compare_keys(const void *first, const void *second) {
  const sort_key_t *a = first;
  const sort_key_t *b = second;
  int order = WS_COMPARE(a->first, b->first);
  if (!order) order = WS_COMPARE(a->second, b->second);
  return order ? order : WS_COMPARE(a->row, b->row);
}

static sort_key_t key_of(const ws_profile_t *profile, const ws_report_options_t *options,
                         const ws_row_t *row) {
  const ws_function_t *function = &profile->functions.items[row->function];
  if (function->kind == WS_FUNCTION_DROPPED) return (sort_key_t){UINT64_MAX, UINT64_MAX, row};
  if (options->never_ran) return (sort_key_t){UINT64_MAX - function->code.size, 0, row};
  if (!ws_has_run(function)) return (sort_key_t){UINT64_MAX, row->function, row};
  if (options->sort == WS_SORT_ORDER || profile->counted == WS_COUNT_ORDER) {
    return (sort_key_t){function->counts.first_call, row->function, row};
  }
  return (sort_key_t){0, options->sort == WS_SORT_CALLS ? UINT64_MAX - row->counts.calls : 0, row};
}

ws_status_t ws_sorted_functions(const ws_walk_t *walk, const ws_report_options_t *options,
                                ws_rows_t *out_rows) {
  *out_rows = (ws_rows_t){0};
  WS_VECTOR(sort_key_t) keys = {0};
  ws_table_t table;
  ws_status_t status = ws_table_make(walk, WS_BY_FUNCTION, &table);
  for (size_t i = 0; !status && i < table.rows.count; i++) {
    const ws_row_t *row = &table.rows.items[i];
    if (options->never_ran && (row->counts.functions.ran || !row->counts.functions.total)) continue;
    status = WS_PUSH(&keys, key_of(walk->profile, options, row));
  }
  WS_SORT(&keys, compare_keys);
  for (size_t i = 0; !status && i < keys.count; i++) status = WS_PUSH(out_rows, *keys.items[i].row);
  WS_RELEASE(&keys);
  ws_table_release(&table);
  return status;
}

typedef enum column_t { SELF, CALLS, ORDER, BYTES, COLUMN_COUNT } column_t;

typedef struct figures_t {
  uint64_t of[COLUMN_COUNT];
  uint64_t inclusive;
} figures_t;

typedef struct printer_t {
  ws_text_view_t *view;
  const char *titles[COLUMN_COUNT];  // NULL for a column that is not shown.
  int widths[COLUMN_COUNT];
} printer_t;

static figures_t figures_of(const ws_profile_t *profile, const ws_row_t *row) {
  const ws_function_t *function = &profile->functions.items[row->function];
  return (figures_t){
      {row->self, row->counts.calls, function->counts.first_call, function->code.size},
      row->inclusive};
}

// Ranks and inclusive values do not add up.
static figures_t sum_of(const ws_profile_t *profile, const ws_rows_t *rows, size_t first) {
  figures_t sum = {0};
  for (size_t i = first; i < rows->count; i++) {
    figures_t figures = figures_of(profile, &rows->items[i]);
    for (column_t column = 0; column < COLUMN_COUNT; column++) sum.of[column] += figures.of[column];
  }
  sum.of[ORDER] = 0;
  return sum;
}

static printer_t lay_out(ws_text_view_t *view, const ws_rows_t *rows, bool never_ran) {
  const ws_profile_t *profile = view->profile;
  printer_t printer = {.view = view};
  figures_t widest = sum_of(profile, rows, 0);
  widest.of[ORDER] = rows->count;
  if (!never_ran && profile->counted > WS_COUNT_ORDER) printer.titles[SELF] = profile->unit;
  if (!never_ran && profile->counted > WS_COUNT_CALLS) printer.titles[CALLS] = "calls";
  if (!never_ran && view->walk.coverage.has_order) printer.titles[ORDER] = "order";
  if (!printer.titles[SELF] && widest.of[BYTES]) printer.titles[BYTES] = "bytes";
  for (column_t column = 0; column < COLUMN_COUNT; column++) {
    if (!printer.titles[column]) continue;
    printer.widths[column] = GAP + ws_count_columns(widest.of[column], printer.titles[column]);
  }
  return printer;
}

static bool shows_inclusive(const printer_t *printer) {
  return printer->titles[SELF] && printer->view->profile->has_stacks;
}

static void print_heading(const printer_t *printer, const char *noun) {
  ws_page_t *page = &printer->view->page;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  if (printer->titles[SELF]) ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "self");
  if (shows_inclusive(printer)) ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "incl.");
  for (column_t column = 0; column < COLUMN_COUNT; column++) {
    if (!printer->titles[column]) continue;
    ws_page_format(page, "%*s", printer->widths[column], printer->titles[column]);
  }
  ws_page_format(page, "  %s", noun);
  ws_page_end_line(page);
}

static void print_figures(const printer_t *printer, figures_t figures) {
  ws_page_t *page = &printer->view->page;
  if (printer->titles[SELF]) ws_page_share(page, figures.of[SELF]);
  ws_page_style(page, WS_PLAIN);
  if (shows_inclusive(printer)) ws_page_share(page, figures.inclusive);
  for (column_t column = 0; column < COLUMN_COUNT; column++) {
    if (!printer->titles[column]) continue;
    bool is_blank = (column == ORDER || column == BYTES) && !figures.of[column];
    ws_page_format(page, "%*s", printer->widths[column],
                   is_blank ? "" : ws_count_figure(figures.of[column]).text);
  }
  ws_page_format(page, "  ");
}

static void print_start(ws_text_view_t *view, const ws_row_t *row) {
  const ws_position_t *first = ws_first_position(&view->profile->functions.items[row->function]);
  size_t reserved = first ? GAP + ws_place_columns(view, first->file, first->line) : 0;
  ws_print_function(view, row, reserved);
  if (!first) return;
  ws_page_style(&view->page, WS_DIM);
  ws_page_format(&view->page, "  ");
  ws_print_place(view, first->file, first->line);
}

// Moves the rows that are to be shown to the front, in their order.
static size_t choose_rows(const ws_profile_t *profile, const ws_report_options_t *options,
                          ws_rows_t *rows) {
  size_t shown = 0;
  for (size_t i = 0; i < rows->count && shown < options->limit; i++) {
    ws_row_t row = rows->items[i];
    if (!ws_reaches(row.self, options->threshold, profile->total)) continue;
    rows->items[i] = rows->items[shown];
    rows->items[shown++] = row;
  }
  return shown;
}

static void print_rows(ws_text_view_t *view, const ws_report_options_t *options, ws_rows_t *rows) {
  const ws_profile_t *profile = view->profile;
  ws_page_t *page = &view->page;
  printer_t printer = lay_out(view, rows, options->never_ran);
  size_t shown = choose_rows(profile, options, rows);
  uint64_t hottest = 0;
  for (size_t i = 0; i < rows->count; i++) {
    if (rows->items[i].self > hottest) hottest = rows->items[i].self;
  }
  print_heading(&printer, options->never_ran ? "function that never ran" : "function");
  for (size_t i = 0; i < shown; i++) {
    const ws_row_t *row = &rows->items[i];
    if (printer.titles[SELF]) ws_page_heat(page, row->self, hottest);
    print_figures(&printer, figures_of(profile, row));
    if (options->never_ran) {
      print_start(view, row);
    } else {
      ws_print_function(view, row, 0);
    }
    ws_page_end_line(page);
  }
  if (shown == rows->count) return;
  print_figures(&printer, sum_of(profile, rows, shown));
  ws_page_style(page, WS_DIM);
  ws_page_format(page, "... %s more", ws_count_figure(rows->count - shown).text);
  ws_page_end_line(page);
}

ws_status_t ws_print_counted_functions(ws_text_view_t *view, const ws_report_options_t *options) {
  ws_rows_t rows;
  ws_status_t status = ws_sorted_functions(&view->walk, options, &rows);
  while (!options->never_ran && rows.count && !rows.items[rows.count - 1].counts.functions.ran) {
    rows.count--;
  }
  if (!status && rows.count) print_rows(view, options, &rows);
  if (!status && !rows.count && options->never_ran) {
    ws_page_end_line(&view->page);
    ws_page_sentence(&view->page, "Every function ran.");
  }
  WS_RELEASE(&rows);
  return status;
}
