#include "output/text/view.h"

#include <inttypes.h>

enum { NARROWEST_STATEMENT = 16 };

ws_status_t ws_text_view_open(const ws_profile_t *profile, bool raw_names, ws_terminal_t terminal,
                              FILE *stream, ws_text_view_t *out_view) {
  *out_view = (ws_text_view_t){
      .profile = profile,
      .page = {.stream = stream, .terminal = terminal, .total = profile->metric->total},
  };
  WS_TRY(ws_walk_make(profile, &out_view->walk));
  WS_TRY(ws_names_make(profile, raw_names, &out_view->names));
  if (!raw_names) WS_TRY(ws_short_names_add(&out_view->short_names, profile));
  ws_short_names_start(&out_view->short_names);
  return WS_OK;
}

ws_status_t ws_text_view_close(ws_text_view_t *view, ws_status_t status) {
  ws_walk_release(&view->walk);
  ws_names_release(&view->names);
  status = ws_status_first(status, ws_short_names_finish(&view->short_names));
  ws_short_names_release(&view->short_names);
  return ws_page_close(&view->page, status);
}

const char *ws_shown_name(const ws_text_view_t *view, const ws_row_t *row) {
  return ws_short_name(&view->short_names, ws_row_name(&view->names, row));
}

void ws_print_function(ws_text_view_t *view, const ws_row_t *row, size_t reserved) {
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &view->names, row);
  ws_page_name(&view->page, ws_shown_name(view, row), reserved + mark.size);
  if (mark.size) {
    ws_page_style(&view->page, WS_DIM);
    ws_page_format(&view->page, "%s", ws_writer_text(&mark));
    ws_page_style(&view->page, WS_PLAIN);
  }
  view->page.failed |= mark.failed;
  ws_writer_release(&mark);
}

static const char no_line[] = "[no line]";

void ws_print_place(ws_text_view_t *view, const char *file, uint32_t line) {
  if (file && line) {
    ws_page_format(&view->page, "%s:%" PRIu32, ws_short_file(&view->names, file), line);
  } else {
    ws_page_format(&view->page, "%s", no_line);
  }
}

size_t ws_place_columns(ws_text_view_t *view, const char *file, uint32_t line) {
  if (!file || !line) return strlen(no_line);
  return ws_text_columns(ws_short_file(&view->names, file)) +
         (size_t)snprintf(NULL, 0, ":%" PRIu32, line);
}

ws_status_t ws_print_statement(ws_text_view_t *view, const char *file, uint32_t line) {
  ws_page_t *page = &view->page;
  size_t columns = page->terminal.columns;
  if (!file || !line || (columns && page->column + NARROWEST_STATEMENT > columns)) return WS_OK;
  const char *text;
  WS_TRY(ws_profile_source_line(view->profile, file, line, &text));
  if (text) ws_page_code(page, text + strspn(text, " \t"), WS_WIDEST_CODE);
  return WS_OK;
}
