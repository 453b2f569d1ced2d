#include "output/text/annotate/subject.h"

enum { MOST_LINES = 12, MOST_INLINED = 10, MOST_CALLS = 3, FEWEST_ROWS = 3 };

// In a large function, lines matter that are far from hot in the whole program.
static const double notable_percent_of_function = 1;

static int compare_inclusive(const void *first, const void *second) {
  int order =
      WS_COMPARE(((const ws_row_t *)second)->inclusive, ((const ws_row_t *)first)->inclusive);
  return order ? order : ws_compare_rows(first, second);
}

static ws_status_t copy_rows(ws_span_t span, bool (*keeps)(const ws_row_t *row), ws_rows_t *rows) {
  rows->count = 0;
  for (size_t i = 0; i < span.count; i++) {
    if (keeps(&span.rows[i])) WS_TRY(WS_PUSH(rows, span.rows[i]));
  }
  return WS_OK;
}

static bool has_self(const ws_row_t *row) {
  return row->self != 0;
}

static bool is_inlined(const ws_row_t *row) {
  return row->group.inlined;
}

static void print_rest(const ws_subject_t *subject, const ws_rows_t *rows, size_t shown,
                       const char *noun) {
  ws_fold_t fold = {0};
  for (size_t i = shown; i < rows->count; i++)
    ws_fold_add(&fold, ws_values_of(subject, &rows->items[i]));
  if (fold.size) ws_print_fold(subject, fold, noun);
}

static ws_status_t print_line(const ws_subject_t *subject, const ws_row_t *row) {
  ws_page_t *page = &subject->view->page;
  ws_print_values(subject, ws_values_of(subject, row), subject->hottest_line);
  ws_print_place(subject->view, row->group.file, row->group.line);
  if (row->group.inlined) {
    ws_page_format(page, " in ");
    ws_page_short_name(page, row->group.name, 0);
  }
  ws_page_format(page, "  ");
  ws_page_style(page, WS_PLAIN);
  WS_TRY(ws_print_statement(subject->view, row->group.file, row->group.line));
  ws_page_end_line(page);
  return WS_OK;
}

static ws_status_t print_lines(const ws_subject_t *subject, ws_rows_t *rows) {
  WS_TRY(copy_rows(subject->lines, has_self, rows));
  if (rows->count == 0) return WS_OK;
  WS_SORT(rows, ws_compare_rows);
  ws_print_columns(subject, "hot lines");
  ws_page_end_line(&subject->view->page);
  size_t shown = 0;
  for (; shown < rows->count && shown < MOST_LINES; shown++) {
    const ws_row_t *row = &rows->items[shown];
    if (row->self < subject->hot.self &&
        !ws_reaches(row->self, notable_percent_of_function, subject->self))
      break;
    WS_TRY(print_line(subject, row));
  }
  print_rest(subject, rows, shown, "more line");
  return WS_OK;
}

static ws_status_t print_inlined_function(const ws_subject_t *subject, const ws_row_t *row,
                                          uint64_t hottest, ws_rows_t *calls) {
  ws_page_t *page = &subject->view->page;
  WS_TRY(copy_rows(ws_rows_like(&subject->heat->inlined_calls, row), is_inlined, calls));
  WS_SORT(calls, compare_inclusive);
  ws_print_values(subject, ws_values_of(subject, row), hottest);
  ws_page_short_name(page, row->group.name, 0);
  if (calls->count == 1) {
    ws_page_style(page, WS_DIM);
    ws_print_inline_chain(subject, calls->items[0].group.call);
    return WS_OK;
  }
  ws_page_style(page, WS_DIM);
  ws_page_format(page, " seen at %zu places%s", calls->count,
                 calls->count > MOST_CALLS ? ", above all" : "");
  ws_page_end_line(page);
  for (size_t i = 0; i < calls->count && i < MOST_CALLS; i++) {
    ws_page_style(page, WS_DIM);
    ws_page_pad_to(page, subject->column);
    ws_print_self(subject, calls->items[i].inclusive);
    ws_print_inline_chain(subject, calls->items[i].group.call);
  }
  return WS_OK;
}

static ws_status_t print_inlined(const ws_subject_t *subject, ws_rows_t *rows, ws_rows_t *calls) {
  WS_TRY(copy_rows(ws_rows_of_function(&subject->heat->inlined, subject->id), is_inlined, rows));
  if (rows->count == 0) return WS_OK;
  WS_SORT(rows, ws_compare_rows);
  ws_print_columns(subject, "inlined functions");
  ws_page_end_line(&subject->view->page);
  ws_fold_t rest = {0};
  size_t shown = 0;
  for (size_t i = 0; i < rows->count; i++) {
    const ws_row_t *row = &rows->items[i];
    if (shown < MOST_INLINED &&
        (i < FEWEST_ROWS || ws_is_hot(subject, ws_values_of(subject, row)))) {
      WS_TRY(print_inlined_function(subject, row, rows->items[0].self, calls));
      shown++;
    } else {
      ws_fold_add(&rest, ws_values_of(subject, row));
    }
  }
  if (rest.size) ws_print_fold(subject, rest, "more function");
  return WS_OK;
}

ws_status_t ws_print_overview(const ws_subject_t *subject) {
  ws_rows_t rows = {0};
  ws_rows_t calls = {0};
  ws_status_t status = print_lines(subject, &rows);
  if (!status) status = print_inlined(subject, &rows, &calls);
  WS_RELEASE(&rows);
  WS_RELEASE(&calls);
  return status;
}
