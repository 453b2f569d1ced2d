// Prints the tables that a producer adds to a profile, each member of a row as a column.
#include <jansson.h>

#include "output/text/table.h"

enum { GAP = 2, MOST_COLUMNS = 16 };

typedef struct column_t {
  const char *key;
  size_t width;
  bool is_text;
} column_t;

// A list of numbers is the size of a grid.
static const char *cell_of(const json_t *value, ws_writer_t *text) {
  text->size = 0;
  if (json_is_string(value)) return json_string_value(value);
  if (json_is_integer(value)) {
    ws_write_format(text, "%s", ws_count_figure((uint64_t)json_integer_value(value)).text);
  }
  for (size_t i = 0; i < json_array_size(value); i++) {
    ws_write_format(text, "%s%" JSON_INTEGER_FORMAT, i ? "x" : "",
                    json_integer_value(json_array_get(value, i)));
  }
  return ws_writer_text(text);
}

// Numbers come first, then text.
static size_t find_columns(const json_t *rows, size_t shown, const char *self_title,
                           column_t *columns, ws_writer_t *text) {
  size_t count = 0;
  for (int is_text = 0; is_text < 2; is_text++) {
    for (size_t i = 0; i < shown; i++) {
      const char *key;
      json_t *value;
      json_object_foreach(json_array_get(rows, i), key, value) {
        size_t at = 0;
        while (at < count && strcmp(columns[at].key, key) != 0) at++;
        if (json_is_string(value) != is_text || at == MOST_COLUMNS) continue;
        if (at == count)
          columns[count++] =
              (column_t){key, strlen(strcmp(key, "self") ? key : self_title), is_text};
        size_t width = ws_text_columns(cell_of(value, text));
        if (width > columns[at].width) columns[at].width = width;
      }
    }
  }
  return count;
}

static uint64_t self_of(const json_t *row) {
  return (uint64_t)json_integer_value(json_object_get(row, "self"));
}

static void print_list(ws_text_view_t *view, const json_t *rows, const ws_report_options_t *options,
                       ws_writer_t *text) {
  ws_page_t *page = &view->page;
  const char *self_title = view->profile->metric->name;
  column_t columns[MOST_COLUMNS];
  size_t shown = 0, count = find_columns(rows, json_array_size(rows), self_title, columns, text);
  uint64_t rest = 0;
  ws_page_end_line(page);
  for (size_t i = 0; i <= json_array_size(rows); i++) {
    const json_t *row = i ? json_array_get(rows, i - 1) : NULL;
    if (row &&
        (shown > options->limit || !ws_reaches(self_of(row), options->threshold, page->total))) {
      rest += self_of(row);
      continue;
    }
    if (!row) ws_page_style(page, WS_BOLD);
    ws_page_right(page, row ? ws_share_figure(self_of(row), page->total).text : "self",
                  WS_SHARE_COLUMNS);
    for (const column_t *column = columns; column < columns + count; column++) {
      const char *title = strcmp(column->key, "self") ? column->key : self_title;
      const char *cell = row ? cell_of(json_object_get(row, column->key), text) : title;
      size_t end = page->column + GAP + column->width;
      ws_page_right(page, cell, GAP + (column->is_text ? ws_text_columns(cell) : column->width));
      ws_page_pad_to(page, end);
    }
    ws_page_end_line(page);
    shown++;
  }
  if (shown > json_array_size(rows)) return;
  ws_page_share(page, rest);
  ws_page_style(page, WS_DIM);
  ws_page_sentence(page, "  ... %s more", ws_count_figure(json_array_size(rows) + 1 - shown).text);
}

void ws_print_details(ws_text_view_t *view, const ws_report_options_t *options) {
  ws_writer_t text = {0};
  const char *key;
  json_t *rows;
  if (view->profile->metric->id != view->profile->metric_of_details) return;
  json_object_foreach(view->profile->details, key, rows) {
    if (json_array_size(rows)) print_list(view, rows, options, &text);
  }
  view->page.failed |= text.failed;
  ws_writer_release(&text);
}
