#include <inttypes.h>

#include "output/text/annotate/subject.h"

enum {
  CONTEXT = 2,
  SHORTEST_FOLD = 3,
  SHORT_FUNCTION = 30,   // Lines up to which a function is shown whole.
  WIDEST_CONTEXT = 999,  // Line numbers are untrusted, so even "whole" has a bound.
  NUMBER_COLUMNS = 6,
};

// The lines of one source function in one file, as they are printed from first to last.
typedef struct section_t {
  const ws_subject_t *subject;
  ws_span_t rest;
  const char *file;
  uint64_t next_line;  // 0 before the first.
} section_t;

typedef struct range_t {
  uint64_t first;
  uint64_t last;
} range_t;

static const ws_row_t *take_row(section_t *section, uint64_t last_line) {
  if (!section->rest.count || section->rest.rows->group.line > last_line) return NULL;
  section->rest.count--;
  return section->rest.rows++;
}

static void fold_before(section_t *section, uint64_t line) {
  uint64_t first = section->next_line ? section->next_line : section->rest.rows->group.line;
  ws_fold_t fold = {0};
  for (const ws_row_t *row; (row = take_row(section, line - 1));) {
    ws_fold_add(&fold, ws_values_of(section->subject, row));
  }
  fold.size = (size_t)(line - first);
  if (first < line) ws_print_fold(section->subject, fold, "line");
}

static ws_status_t print_line(section_t *section, uint32_t line) {
  ws_text_view_t *view = section->subject->view;
  const ws_row_t *row = take_row(section, line);
  const char *text;
  WS_TRY(ws_profile_source_line(view->profile, section->file, line, &text));
  if (!row && !text) return WS_OK;
  ws_print_values(section->subject, ws_values_of(section->subject, row),
                  section->subject->hottest_line);
  if (!row) ws_page_style(&view->page, WS_DIM);
  ws_page_format(&view->page, "%*" PRIu32 "  ", NUMBER_COLUMNS, line);
  if (!row) ws_page_style(&view->page, WS_PLAIN);
  if (text) ws_page_code(&view->page, text, WS_WIDEST_CODE);
  ws_page_end_line(&view->page);
  return WS_OK;
}

static ws_status_t print_range(section_t *section, range_t range) {
  if (section->next_line && range.first < section->next_line + SHORTEST_FOLD) {
    range.first = section->next_line;
  } else {
    fold_before(section, range.first);
  }
  for (uint64_t line = range.first; line <= range.last && line <= UINT32_MAX; line++) {
    WS_TRY(print_line(section, (uint32_t)line));
    section->next_line = line + 1;
  }
  return WS_OK;
}

static range_t around(uint64_t line, uint64_t context) {
  return (range_t){line > context ? line - context : 1, line + context};
}

// For the compiled function, all the lines that it has code for; else those near the values.
static range_t extent_of(const ws_subject_t *subject, ws_span_t rows) {
  const ws_group_t *first = &rows.rows[0].group;
  range_t extent = {first->line, rows.rows[rows.count - 1].group.line};
  if (first->inlined) return (range_t){around(extent.first, CONTEXT).first, extent.last + CONTEXT};
  for (size_t i = 0; i < subject->function->lines.count; i++) {
    const ws_position_t *position =
        ws_outermost_position(subject->function->lines.rows[i].position);
    if (!position || position->file != first->file || !position->line) continue;
    if (position->line < extent.first) extent.first = position->line;
    if (position->line > extent.last) extent.last = position->line;
  }
  return extent;
}

static bool is_shown(const ws_subject_t *subject, const ws_row_t *row) {
  return subject->shows_all || ws_is_hot(subject, ws_values_of(subject, row)) ||
         (row->self && row->self == subject->hottest_line);
}

static void print_title(const ws_subject_t *subject, const ws_row_t *row) {
  ws_page_t *page = &subject->view->page;
  ws_print_columns(subject, "");
  if (row->group.inlined) {
    ws_page_name(page, row->group.name, page->terminal.columns / 2);
    ws_page_format(page, " [inlined], ");
  }
  ws_page_text(page, row->group.file, 0);
  ws_page_end_line(page);
}

static ws_status_t print_section(const ws_subject_t *subject, ws_span_t rows) {
  section_t section = {subject, rows, rows.rows[0].group.file, 0};
  range_t extent = extent_of(subject, rows);
  bool is_whole = subject->shows_all || extent.last - extent.first < SHORT_FUNCTION;
  print_title(subject, rows.rows);
  for (const ws_row_t *row = rows.rows; row < rows.rows + rows.count; row++) {
    if (!is_shown(subject, row)) continue;
    range_t range = around(row->group.line, is_whole ? WIDEST_CONTEXT : CONTEXT);
    if (is_whole && range.first < extent.first) range.first = extent.first;
    if (is_whole && range.last > extent.last) range.last = extent.last;
    WS_TRY(print_range(&section, range));
  }
  if (section.rest.count) fold_before(&section, (uint64_t)rows.rows[rows.count - 1].group.line + 1);
  return WS_OK;
}

static ws_span_t first_section(ws_span_t lines) {
  const ws_group_t *first = &lines.rows[0].group;
  ws_span_t section = {lines.rows, 1};
  for (; section.count < lines.count; section.count++) {
    const ws_group_t *next = &lines.rows[section.count].group;
    if (next->name != first->name || next->file != first->file || next->inlined != first->inlined) {
      break;
    }
  }
  return section;
}

static void print_left_out(const ws_subject_t *subject, uint64_t self, const char *what) {
  if (!self || !subject->has_shares) return;
  ws_page_t *page = &subject->view->page;
  ws_page_style(page, WS_DIM);
  ws_print_self(subject, self);
  ws_page_pad_to(page, subject->column);
  ws_page_sentence(page, "%s", what);
}

ws_status_t ws_print_source(const ws_subject_t *subject) {
  uint64_t cold = 0;
  uint64_t without_line = 0;
  for (ws_span_t rest = subject->lines; rest.count;) {
    ws_span_t section = first_section(rest);
    rest = (ws_span_t){rest.rows + section.count, rest.count - section.count};
    uint64_t self = 0;
    bool has_shown = false;
    for (size_t i = 0; i < section.count; i++) {
      self += section.rows[i].self;
      has_shown |= is_shown(subject, &section.rows[i]);
    }
    if (!section.rows[0].group.file) {
      without_line += self;
    } else if (has_shown) {
      WS_TRY(print_section(subject, section));
    } else {
      cold += self;
    }
  }
  if ((cold || without_line) && subject->has_shares) ws_page_end_line(&subject->view->page);
  print_left_out(subject, cold, "... on cold lines elsewhere");
  print_left_out(subject, without_line, "[no line]");
  return WS_OK;
}
