// A diff for a terminal or a log.
#include "output/diff/words.h"
#include "output/text/short_names.h"

enum { GAP = 2, WIDEST_ALIGNED = 36, NARROWEST_SOURCE = 16 };

typedef struct text_t {
  const ws_diff_t *diff;
  bool by_line;
  ws_page_t page;
  ws_writer_t place;
  ws_short_names_t short_names;
  int widths[WS_DIFF_COLUMNS];
  size_t place_columns;
} text_t;

static void print_summary(ws_page_t *page, const ws_diff_t *diff) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_side_t *own = &diff->sides[side];
    ws_page_format(page, "%s %s%s in %s", side == WS_OLD ? "Old:" : "New:",
                   ws_change_figure(diff, &diff->total, WS_DIFF_OLD + side).text,
                   ws_diff_unit_figure(diff).text, own->path);
    if (own->profile->run->command && !own->profile->metric->is_of_file) {
      ws_page_style(page, WS_DIM);
      ws_page_format(page, "  ");
      ws_page_text(page, own->profile->run->command, 0);
    }
    ws_page_end_line(page);
  }
  ws_page_style(page, WS_BOLD);
  ws_page_format(page, "Change: %s%s", ws_change_figure(diff, &diff->total, WS_DIFF_AMOUNT).text,
                 ws_diff_unit_figure(diff).text);
  if (diff->total.values[WS_OLD])
    ws_page_format(page, " (%s)", ws_change_figure(diff, &diff->total, WS_DIFF_OF_TOTAL).text);
  ws_page_sentence(page, "%s", diff->total.is_within_noise ? ", within noise" : "");
}

// Valid until the next call.
static const char *place_of(text_t *text, const ws_change_t *change) {
  text->place.size = 0;
  ws_write_change_place(&text->place, text->diff, change);
  return ws_writer_text(&text->place);
}

static void widen_figures(text_t *text, const ws_change_t *change) {
  for (int column = 0; column < WS_DIFF_COLUMNS; column++) {
    int width = (int)strlen(ws_change_figure(text->diff, change, column).text);
    if (width > text->widths[column]) text->widths[column] = width;
  }
}

static void measure(text_t *text, const ws_shown_changes_t *shown) {
  for (int column = 0; column < WS_DIFF_COLUMNS; column++) {
    text->widths[column] = (int)strlen(ws_diff_titles[column]);
  }
  if (shown->hidden_count) widen_figures(text, &shown->hidden);
  for (size_t i = 0; i < shown->count; i++) {
    widen_figures(text, shown->changes[i]);
    size_t columns = text->by_line ? ws_text_columns(place_of(text, shown->changes[i])) : 0;
    if (columns > text->place_columns && columns <= WIDEST_ALIGNED) text->place_columns = columns;
  }
}

static void print_figures(text_t *text, const ws_change_t *change) {
  for (int column = 0; column < WS_DIFF_COLUMNS; column++) {
    ws_page_format(
        &text->page, "%*s", GAP + text->widths[column],
        change ? ws_change_figure(text->diff, change, column).text : ws_diff_titles[column]);
  }
  ws_page_format(&text->page, "%*s", GAP, "");
}

static void print_place(text_t *text, const char *place) {
  if (!text->by_line) return;
  size_t end = text->page.column + text->place_columns;
  ws_page_format(&text->page, "%s", place);
  ws_page_pad_to(&text->page, end);
  ws_page_format(&text->page, "%*s", GAP, "");
}

static void print_change(text_t *text, const ws_change_t *change) {
  ws_page_t *page = &text->page;
  ws_remarks_t remarks = ws_change_remarks(change);
  const char *mark = change->mark ? change->mark : "";
  if (change->is_within_noise) ws_page_style(page, WS_DIM);
  print_figures(text, change);
  print_place(text, text->by_line ? place_of(text, change) : "");
  ws_page_name(page, ws_short_name(&text->short_names, change->name),
               strlen(mark) + strlen(remarks.text) + strlen("  ()"));
  ws_page_style(page, WS_DIM);
  if (*mark) ws_page_format(page, " %s", mark);
  if (*remarks.text) ws_page_format(page, " (%s)", remarks.text);
  size_t columns = page->terminal.columns;
  if (change->source && (!columns || page->column + GAP + NARROWEST_SOURCE <= columns)) {
    if (!change->is_within_noise) ws_page_style(page, WS_PLAIN);
    ws_page_format(page, "%*s", GAP, "");
    ws_page_code(page, change->source, WS_WIDEST_CODE);
  }
  ws_page_end_line(page);
}

static void print_table(text_t *text, const ws_shown_changes_t *shown, const char *noun) {
  ws_page_t *page = &text->page;
  measure(text, shown);
  ws_page_style(page, WS_BOLD);
  print_figures(text, NULL);
  print_place(text, "line");
  ws_page_format(page, "%s", noun);
  ws_page_end_line(page);
  for (size_t i = 0; i < shown->count; i++) print_change(text, shown->changes[i]);
  if (!shown->hidden_count) return;
  ws_page_style(page, WS_DIM);
  print_figures(text, &shown->hidden);
  ws_page_format(page, "... %s more", ws_count_figure(shown->hidden_count).text);
  ws_page_end_line(page);
}

static ws_status_t shorten_names(text_t *text) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    WS_TRY(ws_short_names_add(&text->short_names, text->diff->sides[side].profile));
  }
  ws_short_names_start(&text->short_names);
  return ws_short_names_finish(&text->short_names);
}

ws_status_t ws_diff_text(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream) {
  text_t text = {diff, options->by == WS_BY_LINE,
                 .page = {.stream = stream, .terminal = options->terminal}};
  ws_page_t *page = &text.page;
  ws_status_t status = shorten_names(&text);
  print_summary(page, diff);
  ws_page_end_line(page);
  ws_shown_changes_t shown = ws_shown_changes(diff, options);
  if (shown.count) {
    print_table(&text, &shown, ws_grouping_names[text.by_line ? WS_BY_FUNCTION : options->by]);
  } else {
    ws_page_sentence(page, "No %s changed.", ws_grouping_names[options->by]);
  }
  if (diff->notes.count || diff->is_sampled) ws_page_end_line(page);
  if (diff->is_sampled) ws_page_sentence(page, "%s", ws_noise_explanation);
  for (size_t i = 0; i < diff->notes.count; i++) {
    ws_page_sentence(page, "Note: %s", diff->notes.items[i]);
  }
  status = ws_status_first(status, ws_writer_status(&text.place));
  ws_short_names_release(&text.short_names);
  ws_writer_release(&text.place);
  return ws_page_close(page, status);
}
