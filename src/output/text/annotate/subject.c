#include "output/text/annotate/subject.h"

enum { GAP = 2, TIME_COLUMNS = 12 };

static size_t columns_of(const ws_metric_t *metric) {
  size_t title = ws_text_columns(metric->name),
         figure = strlen(ws_metric_figure(metric, metric->total).text);
  if (ws_is_size(metric)) figure = WS_BYTES_COLUMNS;
  return GAP + (title > figure ? title : figure) +
         (metric->rate ? strlen("0.0 ms") - strlen("0 ms") : 0);
}

void ws_lay_out_subject(ws_subject_t *subject) {
  const ws_profile_t *profile = subject->view->profile;
  subject->has_shares = !ws_says_only_what_is_covered(profile);
  subject->column = (subject->has_shares ? WS_SHARE_COLUMNS : 0) + GAP;
  if (profile->metric->has_stacks || !profile->executions.has_blocks)
    subject->column += WS_SHARE_COLUMNS;
  for (size_t i = 0, count = 0; i < profile->metrics.count && count < WS_MOST_OTHER_METRICS; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!ws_table_has_metric(profile, WS_BY_LOCAL_LINE, metric)) continue;
    subject->others[count++] = metric;
    subject->column += columns_of(metric);
  }
  if (!profile->executions.has_blocks) return;
  uint64_t greatest = 0;
  for (size_t i = 0; i < subject->function->counts.block_count; i++) {
    uint64_t count = subject->function->counts.blocks[i].count;
    if (count > greatest) greatest = count;
  }
  for (size_t i = 0; i < subject->lines.count; i++) {
    if (subject->lines.rows[i].counts.count > greatest)
      greatest = subject->lines.rows[i].counts.count;
  }
  subject->count_columns =
      GAP +
      (size_t)ws_count_columns(greatest, ws_knows_idle_code(profile) ? " count" : " not seen");
  subject->time = ws_time_of_executions(profile);
  if (subject->time && !ws_knows_lines(subject->time)) subject->time = NULL;
  subject->column += subject->count_columns + (subject->time ? TIME_COLUMNS : 0);
}

ws_values_t ws_values_of(const ws_subject_t *subject, const ws_row_t *row) {
  if (!row) return (ws_values_t){0};
  ws_values_t values = {.self = row->self,
                        .calls = ws_in_calls(row),
                        .time = subject->time ? row->values[subject->time->id] : 0,
                        .count = row->counts.count,
                        .has_count = row->counts.lines.total};
  for (size_t i = 0; i < WS_MOST_OTHER_METRICS && subject->others[i]; i++) {
    values.others[i] = row->values[subject->others[i]->id];
  }
  return values;
}

void ws_print_self(const ws_subject_t *subject, uint64_t value) {
  if (!subject->has_shares) return;
  ws_page_t *page = &subject->view->page;
  if (subject->view->profile->metric->is_of_file) {
    ws_page_right(page, value ? ws_count_figure(value).text : "", WS_SHARE_COLUMNS);
  } else {
    ws_page_share(page, value);
  }
}

void ws_print_columns(const ws_subject_t *subject, const char *title) {
  ws_page_t *page = &subject->view->page;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  const char *self = subject->view->profile->metric->is_of_file ? "bytes" : "self";
  if (subject->has_shares) ws_page_right(page, self, WS_SHARE_COLUMNS);
  if (subject->view->profile->metric->has_stacks) ws_page_right(page, "callees", WS_SHARE_COLUMNS);
  for (size_t i = 0; i < WS_MOST_OTHER_METRICS && subject->others[i]; i++) {
    ws_page_right(page, subject->others[i]->name, columns_of(subject->others[i]));
  }
  const char *count = subject->view->profile->executions.lacks_counts ? "ran" : "count";
  if (subject->count_columns) ws_page_right(page, count, subject->count_columns);
  if (subject->time) ws_page_right(page, "self/count", TIME_COLUMNS);
  ws_page_pad_to(page, subject->column);
  ws_page_format(page, "%s", title);
}

// In a function that was never entered, no trap can have hidden code.
static bool knows_idle(const ws_subject_t *subject) {
  const ws_profile_t *profile = subject->view->profile;
  return ws_has_run(subject->function) ? ws_knows_idle_code(profile)
                                       : ws_knows_idle_functions(profile);
}

void ws_print_values(const ws_subject_t *subject, ws_values_t values, uint64_t hottest) {
  const ws_profile_t *profile = subject->view->profile;
  ws_page_t *page = &subject->view->page;
  if (subject->has_shares) ws_page_heat(page, values.self, hottest);
  ws_print_self(subject, values.self);
  ws_page_style(page, WS_PLAIN);
  if (profile->metric->has_stacks) ws_page_share(page, values.calls);
  for (size_t i = 0; i < WS_MOST_OTHER_METRICS && subject->others[i]; i++) {
    const ws_metric_t *metric = subject->others[i];
    ws_page_right(page, values.others[i] ? ws_metric_figure(metric, values.others[i]).text : "",
                  columns_of(metric));
  }
  if (values.has_count) {
    if (!values.count) ws_page_style(page, WS_WARNING);
    ws_figure_t count =
        profile->executions.lacks_counts ? (ws_figure_t){"yes"} : ws_count_figure(values.count);
    ws_page_right(page, values.count ? count.text : ws_idle_word(knows_idle(subject)),
                  subject->count_columns);
    if (subject->time) {
      ws_page_right(
          page,
          ws_short_time_figure(ws_time_each(subject->view->walk.timing, values.time, values.count))
              .text,
          TIME_COLUMNS);
    }
  }
  ws_page_pad_to(page, subject->column);
  if (subject->has_shares) ws_page_heat(page, values.self, hottest);
}

void ws_print_fold(const ws_subject_t *subject, ws_fold_t fold, const char *noun) {
  ws_page_t *page = &subject->view->page;
  ws_page_style(page, WS_DIM);
  ws_print_self(subject, fold.self);
  ws_page_pad_to(page, subject->column);
  ws_page_format(page, "... %s %s%s", ws_count_figure(fold.size).text, noun, ws_plural(fold.size));
  const char *idle = ws_idle_phrase(knows_idle(subject));
  if (fold.never_ran && fold.ran) {
    ws_page_format(page, ", of which %s %s", ws_count_figure(fold.never_ran).text, idle);
  } else if (fold.never_ran) {
    ws_page_format(page, " that %s", idle);
  }
  ws_page_end_line(page);
}

void ws_print_inline_chain(const ws_subject_t *subject, const ws_position_t *call) {
  enum { LONGEST_CHAIN = 16, ROOM_FOR_NAME = 24 };
  ws_text_view_t *view = subject->view;
  ws_page_t *page = &view->page;
  for (size_t level = 0; call; call = call->inlined_at, level++) {
    if (level == LONGEST_CHAIN) {
      ws_page_format(page, ", ...");
      break;
    }
    size_t wanted = ws_place_columns(view, call->file, call->line) + ROOM_FOR_NAME;
    if (level) ws_page_format(page, ",");
    if (page->terminal.columns && page->column + wanted > page->terminal.columns) {
      ws_page_end_line(page);
      ws_page_style(page, WS_DIM);
      ws_page_pad_to(page, subject->column + 3);
    }
    ws_page_format(page, " at ");
    ws_print_place(view, call->file, call->line);
    if (!call->inlined_at) break;
    ws_page_format(page, " in ");
    ws_page_short_name(page, ws_innermost_name(subject->function, call), 1);
  }
  ws_page_end_line(page);
}
