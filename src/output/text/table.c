#include "output/text/table.h"

#include <inttypes.h>

#include "analysis/facts.h"
#include "resolve/sources.h"

enum { GAP = 2, WIDEST_ALIGNED = 36, NARROWEST_STATEMENT = 16 };

ws_status_t ws_text_view_open(const ws_profile_t *profile, bool raw_names, ws_terminal_t terminal,
                              FILE *stream, ws_text_view_t *out_view) {
  *out_view = (ws_text_view_t){
      .profile = profile,
      .page = {.stream = stream, .terminal = terminal, .total = profile->total},
  };
  WS_TRY(ws_walk_make(profile, &out_view->walk));
  return ws_names_make(profile, raw_names, &out_view->names);
}

ws_status_t ws_text_view_close(ws_text_view_t *view, ws_status_t status) {
  ws_walk_release(&view->walk);
  ws_names_release(&view->names);
  return ws_page_close(&view->page, status);
}

void ws_print_function(ws_text_view_t *view, const ws_row_t *row, size_t reserved) {
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &view->names, row);
  ws_page_name(&view->page, ws_row_name(&view->names, row), reserved + mark.size);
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

// What counts add to a table, each after the row's value.
typedef enum extra_t { COUNT, CALLS, FUNCTIONS_RUN, LINES_RUN, EXTRA_COUNT } extra_t;

static const char *const extra_titles[] = {"count", "calls", "functions ran", "lines ran"};

static bool has_extra(const ws_profile_t *profile, ws_grouping_t grouping, extra_t extra) {
  bool has_blocks = profile->counted == WS_COUNT_BLOCKS;
  bool is_group = grouping == WS_BY_FILE || grouping == WS_BY_MODULE;
  if (extra == COUNT) return has_blocks && grouping == WS_BY_LINE;
  if (extra == CALLS) return profile->counted >= WS_COUNT_BLOCKS && is_group;
  if (extra == LINES_RUN) return has_blocks && grouping == WS_BY_FILE && ws_has_lines(profile);
  return profile->counted && is_group;
}

static ws_figure_t extra_figure(const ws_row_t *row, extra_t extra) {
  ws_figure_t figure = {0};
  bool has_count = row->group.file && row->counts.lines.total;
  if (extra == COUNT) return has_count ? ws_count_figure(row->counts.count) : figure;
  if (extra == CALLS)
    return row->counts.functions.total ? ws_count_figure(row->counts.calls) : figure;
  ws_ratio_t ratio = extra == LINES_RUN ? row->counts.lines : row->counts.functions;
  if (ratio.total) {
    (void)snprintf(figure.text, sizeof figure.text, "%.13s of %.13s",
                   ws_count_figure(ratio.ran).text, ws_count_figure(ratio.total).text);
  }
  return figure;
}

// Where the columns of a table start.
typedef struct layout_t {
  int count_columns;
  size_t function;
  size_t statement;
  int extra_columns[EXTRA_COUNT];  // 0 for one that is not shown.
} layout_t;

static size_t widen(size_t columns, size_t wanted) {
  return wanted > columns && wanted <= WIDEST_ALIGNED ? wanted : columns;
}

static int extra_width(const ws_table_t *table, size_t shown, extra_t extra) {
  size_t widest = strlen(extra_titles[extra]);
  for (size_t i = 0; i < shown; i++) {
    widest = widen(widest, strlen(extra_figure(&table->rows.items[i], extra).text));
  }
  return GAP + (int)widest;
}

static layout_t lay_out(ws_text_view_t *view, const ws_table_t *table, size_t shown) {
  const ws_profile_t *profile = view->profile;
  layout_t layout = {.count_columns = GAP + ws_count_columns(profile->total, profile->unit)};
  size_t place = strlen(no_line);
  size_t function = strlen("function");
  for (size_t i = 0; table->grouping == WS_BY_LINE && i < shown; i++) {
    const ws_row_t *row = &table->rows.items[i];
    place = widen(place, ws_place_columns(view, row->group.file, row->group.line));
    if (row->group.file)
      function = widen(function, ws_text_columns(ws_row_name(&view->names, row)));
  }
  int figures = WS_SHARE_COLUMNS * (profile->has_stacks ? 2 : 1) + layout.count_columns;
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    if (!has_extra(profile, table->grouping, extra)) continue;
    layout.extra_columns[extra] = extra_width(table, shown, extra);
    figures += layout.extra_columns[extra];
  }
  layout.function = (size_t)figures + GAP + place + GAP;
  layout.statement = layout.function + function + GAP;
  return layout;
}

static const char *noun_of(ws_grouping_t grouping) {
  if (grouping == WS_BY_LINE) return "line";
  if (grouping == WS_BY_FILE) return "file";
  return grouping == WS_BY_MODULE ? "module" : "function";
}

static void print_heading(ws_text_view_t *view, ws_grouping_t grouping, const layout_t *layout) {
  ws_page_t *page = &view->page;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "self");
  if (view->profile->has_stacks) ws_page_format(page, "%*s", WS_SHARE_COLUMNS, "incl.");
  ws_page_format(page, "%*s", layout->count_columns, view->profile->unit);
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    int columns = layout->extra_columns[extra];
    if (columns) ws_page_format(page, "%*s", columns, extra_titles[extra]);
  }
  ws_page_format(page, "  %s", noun_of(grouping));
  if (grouping == WS_BY_LINE) {
    ws_page_pad_to(page, layout->function);
    ws_page_format(page, "function");
  }
  ws_page_end_line(page);
}

static void print_values(ws_text_view_t *view, const ws_row_t *row, const layout_t *layout) {
  ws_page_t *page = &view->page;
  ws_page_share(page, row->self);
  ws_page_style(page, WS_PLAIN);
  if (view->profile->has_stacks) ws_page_share(page, row->inclusive);
  ws_page_format(page, "%*s", layout->count_columns, ws_count_figure(row->self).text);
  for (extra_t extra = 0; extra < EXTRA_COUNT; extra++) {
    int columns = layout->extra_columns[extra];
    if (columns) ws_page_format(page, "%*s", columns, extra_figure(row, extra).text);
  }
  ws_page_format(page, "  ");
}

static void next_column(ws_page_t *page, size_t column) {
  ws_page_pad_to(page, page->column + GAP > column ? page->column + GAP : column);
}

static ws_status_t print_line(ws_text_view_t *view, const ws_row_t *row, const layout_t *layout) {
  ws_print_place(view, row->group.file, row->group.line);
  next_column(&view->page, layout->function);
  ws_print_function(view, row, 0);
  next_column(&view->page, layout->statement);
  ws_page_style(&view->page, WS_DIM);
  return ws_print_statement(view, row->group.file, row->group.line);
}

static void print_file_or_module(ws_text_view_t *view, const ws_group_t *group) {
  if (group->kind == WS_FUNCTION_MARKER) {
    ws_page_format(&view->page, "[not seen]");
  } else if (group->kind != WS_FUNCTION_GUEST) {
    ws_page_format(&view->page, "[%s]", ws_group_kind(group));
  } else if (group->module != WS_NONE) {
    ws_page_text(&view->page, view->profile->modules.items[group->module].name, 0);
  } else {
    ws_page_text(&view->page, group->file ? group->file : no_line, 0);
  }
}

// A file or module that never ran is a finding.
static bool is_listed(const ws_table_t *table, size_t at) {
  if (at >= table->rows.count) return false;
  const ws_row_t *row = &table->rows.items[at];
  bool is_group = table->grouping == WS_BY_FILE || table->grouping == WS_BY_MODULE;
  return row->inclusive || (is_group && (row->counts.functions.total || row->counts.lines.total));
}

static void print_rest(ws_text_view_t *view, const ws_table_t *table, size_t shown,
                       double threshold, const layout_t *layout) {
  ws_row_t rest = {0};
  size_t count = 0;
  for (size_t i = shown; is_listed(table, i); i++, count++) {
    rest.self += table->rows.items[i].self;
  }
  // A threshold asks for rows with a value of their own.
  if (count == 0 || (threshold > 0 && rest.self == 0)) return;
  print_values(view, &rest, layout);
  ws_page_style(&view->page, WS_DIM);
  ws_page_format(&view->page, "... %s more", ws_count_figure(count).text);
  ws_page_end_line(&view->page);
}

static ws_status_t print_rows(ws_text_view_t *view, const ws_table_t *table, size_t shown,
                              double threshold) {
  layout_t layout = lay_out(view, table, shown);
  print_heading(view, table->grouping, &layout);
  for (size_t i = 0; i < shown; i++) {
    const ws_row_t *row = &table->rows.items[i];
    ws_page_heat(&view->page, row->self, table->rows.items[0].self);
    print_values(view, row, &layout);
    if (table->grouping == WS_BY_LINE) {
      WS_TRY(print_line(view, row, &layout));
    } else if (row->group.name) {
      ws_print_function(view, row, 0);
    } else {
      print_file_or_module(view, &row->group);
    }
    ws_page_end_line(&view->page);
  }
  print_rest(view, table, shown, threshold, &layout);
  return WS_OK;
}

ws_status_t ws_print_table(ws_text_view_t *view, ws_grouping_t grouping, size_t limit,
                           double threshold) {
  ws_table_t table;
  ws_status_t status = ws_table_make(&view->walk, grouping, &table);
  size_t shown = 0;
  while (shown < limit && is_listed(&table, shown) &&
         ws_reaches(table.rows.items[shown].self, threshold, view->profile->total)) {
    shown++;
  }
  if (!status) status = print_rows(view, &table, shown, threshold);
  ws_table_release(&table);
  return status;
}
