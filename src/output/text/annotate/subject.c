#include "output/text/annotate/subject.h"

static int second_columns(const ws_subject_t *subject) {
  return (int)subject->column - WS_SHARE_COLUMNS - 2;
}

void ws_print_columns(const ws_subject_t *subject, const char *title) {
  const ws_profile_t *profile = subject->view->profile;
  const char *second = profile->has_stacks ? "callees" : "";
  ws_page_t *page = &subject->view->page;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  ws_page_format(page, "%*s%*s  %s", WS_SHARE_COLUMNS, "self", second_columns(subject),
                 profile->counted ? "count" : second, title);
}

void ws_print_values(const ws_subject_t *subject, ws_values_t values, uint64_t hottest) {
  ws_page_t *page = &subject->view->page;
  ws_page_heat(page, values.self, hottest);
  ws_page_share(page, values.self);
  ws_page_style(page, WS_PLAIN);
  if (values.has_count) {
    if (!values.count) ws_page_style(page, WS_WARNING);
    ws_page_format(page, "%*s", second_columns(subject),
                   values.count ? ws_count_figure(values.count).text : "never");
  } else if (subject->view->profile->has_stacks) {
    ws_page_share(page, values.calls);
  }
  ws_page_pad_to(page, subject->column);
  ws_page_heat(page, values.self, hottest);
}

void ws_print_fold(const ws_subject_t *subject, ws_fold_t fold, const char *noun) {
  ws_page_t *page = &subject->view->page;
  ws_page_style(page, WS_DIM);
  ws_page_share(page, fold.self);
  ws_page_pad_to(page, subject->column);
  ws_page_format(page, "... %s %s%s", ws_count_figure(fold.size).text, noun, ws_plural(fold.size));
  if (fold.never_ran && fold.ran) {
    ws_page_format(page, ", of which %s never ran", ws_count_figure(fold.never_ran).text);
  } else if (fold.never_ran) {
    ws_page_format(page, " that never ran");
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
