// A diff as GitHub's Markdown, for a pull request.
#include "output/diff/words.h"
#include "output/short_name.h"

// With 25 rows, this keeps a comment far below GitHub's 65,536 characters.
enum { LONGEST_CODE = 160 };

typedef struct markdown_t {
  const ws_diff_t *diff;
  FILE *stream;
  ws_writer_t printable;
  ws_writer_t text;
} markdown_t;

// Valid until the next call.
static const char *printable_of(markdown_t *markdown, const char *text) {
  markdown->printable.size = 0;
  ws_write_printable(&markdown->printable, text);
  return ws_writer_text(&markdown->printable);
}

static void put_prose(markdown_t *markdown, const char *text) {
  for (const char *at = printable_of(markdown, text); *at; at++) {
    if (strchr("\\`*_[]<>|&~#$!", *at)) (void)fputc('\\', markdown->stream);
    (void)fputc(*at, markdown->stream);
    // A zero-width space keeps a name or an address from becoming a mention or a link.
    bool ends_www = *at == '.' && at - (const char *)markdown->printable.data >= 3 &&
                    strncasecmp(at - 3, "www", 3) == 0;
    if (*at == '@' || ends_www || strncmp(at, ":/", 2) == 0)
      (void)fputs("&#8203;", markdown->stream);
  }
}

static void put_fence(FILE *stream, const char *code, size_t size) {
  size_t longest = 0;
  for (size_t i = 0, run = 0; i < size; i++) {
    run = code[i] == '`' ? run + 1 : 0;
    if (run > longest) longest = run;
  }
  for (size_t i = 0; i <= longest; i++) (void)fputc('`', stream);
}

// Nothing in a code span is markup, a link or a mention. In a table, though, a bar ends the cell,
// and readers disagree about one that follows a backslash.
static void put_code(markdown_t *markdown, const char *text, bool is_in_table) {
  FILE *stream = markdown->stream;
  const char *code = printable_of(markdown, text);
  size_t size = strnlen(code, LONGEST_CODE);
  while (size && ((uint8_t)code[size] & 0xc0) == 0x80) size--;
  if (size == 0) return;
  const char *padding = strchr("` ", code[0]) || strchr("` ", code[size - 1]) ? " " : "";
  put_fence(stream, code, size);
  (void)fputs(padding, stream);
  for (size_t i = 0; i < size; i++) {
    if (is_in_table && code[i] == '|') (void)fputc('\\', stream);
    (void)fputc(code[i], stream);
    if (is_in_table && code[i] == '\\' && code[i + 1] == '|') (void)fputs("x5c", stream);
  }
  (void)fprintf(stream, "%s%s", code[size] ? "..." : "", padding);
  put_fence(stream, code, size);
}

static void put_function(markdown_t *markdown, const ws_change_t *change, bool is_in_table) {
  ws_writer_t *text = &markdown->text;
  text->size = 0;
  if (strlen(change->name) > LONGEST_CODE) {
    ws_write_short_name(text, change->name);
  } else {
    ws_write_bytes(text, ws_bytes_of(change->name));
  }
  if (change->mark) ws_write_format(text, " %s", change->mark);
  put_code(markdown, ws_writer_text(text), is_in_table);
}

static void put_summary(markdown_t *markdown, const ws_diff_options_t *options) {
  const ws_diff_t *diff = markdown->diff;
  FILE *stream = markdown->stream;
  (void)fputs("### ", stream);
  put_prose(markdown, ws_change_figure(diff, &diff->total, WS_DIFF_OF_TOTAL).text);
  (void)fputc(' ', stream);
  put_prose(markdown, ws_diff_noun(diff));
  (void)fprintf(stream, "%s\n\n", diff->total.is_within_noise ? ", within noise" : "");
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    (void)fprintf(stream, "%s %s in ", side == WS_OLD ? "From" : " to",
                  ws_change_figure(diff, &diff->total, WS_DIFF_OLD + side).text);
    put_code(markdown, diff->sides[side].path, false);
  }
  (void)fputc('.', stream);
  if (options->has_gate && ws_diff_exceeds(diff, options->fail_above)) {
    (void)fprintf(stream, " **That is more than the %g%% allowed.** ", options->fail_above);
    put_function(markdown, ws_diff_grew_most(diff), false);
    (void)fputs(" grew most.", stream);
  } else if (options->has_gate) {
    (void)fprintf(stream, " That is within the %g%% allowed.", options->fail_above);
  }
  (void)fputs("\n\n", stream);
}

static void put_figures(markdown_t *markdown, const ws_change_t *change) {
  for (int column = 0; column < WS_DIFF_COLUMNS; column++) {
    (void)fputs("| ", markdown->stream);
    put_prose(markdown, change ? ws_change_figure(markdown->diff, change, column).text
                               : ws_diff_titles[column]);
    (void)fputc(' ', markdown->stream);
  }
  (void)fputs("| ", markdown->stream);
}

static void put_change(markdown_t *markdown, const ws_change_t *change, bool by_line) {
  FILE *stream = markdown->stream;
  put_figures(markdown, change);
  put_function(markdown, change, true);
  ws_remarks_t remarks = ws_change_remarks(change);
  if (*remarks.text) (void)fprintf(stream, " (%s)", remarks.text);
  if (by_line) {
    (void)fputs(" | ", stream);
    markdown->text.size = 0;
    ws_write_change_place(&markdown->text, markdown->diff, change);
    put_code(markdown, ws_writer_text(&markdown->text), true);
    (void)fputs(" | ", stream);
    if (change->source) put_code(markdown, change->source, true);
  }
  (void)fputs(" |\n", stream);
}

static void put_table(markdown_t *markdown, const ws_shown_changes_t *shown, ws_grouping_t by) {
  bool by_line = by == WS_BY_LINE;
  FILE *stream = markdown->stream;
  put_figures(markdown, NULL);
  (void)fprintf(stream, "%s |\n", by_line ? "function | line | source" : ws_grouping_names[by]);
  for (int column = 0; column < WS_DIFF_COLUMNS; column++) (void)fputs("|--:", stream);
  (void)fputs(by_line ? "|---|---|---|\n" : "|---|\n", stream);
  for (size_t i = 0; i < shown->count; i++) put_change(markdown, shown->changes[i], by_line);
  if (!shown->hidden_count) return;
  put_figures(markdown, &shown->hidden);
  (void)fprintf(stream, "%s more |%s\n", ws_count_figure(shown->hidden_count).text,
                by_line ? " | |" : "");
}

static void put_note(markdown_t *markdown, const char *note) {
  (void)fputs("\nNote: ", markdown->stream);
  put_prose(markdown, note);
  (void)fputc('\n', markdown->stream);
}

ws_status_t ws_diff_markdown(const ws_diff_t *diff, const ws_diff_options_t *options,
                             FILE *stream) {
  markdown_t markdown = {.diff = diff, .stream = stream};
  put_summary(&markdown, options);
  ws_shown_changes_t shown = ws_shown_changes(diff, options);
  if (shown.count) {
    put_table(&markdown, &shown, options->by);
  } else {
    (void)fprintf(stream, "No %s changed.\n", ws_grouping_names[options->by]);
  }
  if (diff->is_sampled) put_note(&markdown, ws_noise_explanation);
  for (size_t i = 0; i < diff->notes.count; i++) put_note(&markdown, diff->notes.items[i]);
  bool failed = markdown.printable.failed || markdown.text.failed;
  ws_writer_release(&markdown.printable);
  ws_writer_release(&markdown.text);
  return failed ? ws_out_of_memory() : WS_OK;
}
