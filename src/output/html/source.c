// The source lines of one function, with what was inlined into it.
#include "output/html/parts.h"
#include "profile/sources.h"

enum { CONTEXT_LINES = 3, WIDEST_GAP = 24 };

typedef struct line_t {
  const char *path;
  uint32_t file;
  uint32_t number;
  bool has_code;
  bool has_count;
  uint64_t count;
} line_t;

typedef WS_VECTOR(line_t) lines_t;

static int compare_lines(const void *first, const void *second) {
  const line_t *a = first;
  const line_t *b = second;
  return a->file != b->file ? WS_COMPARE(a->file, b->file) : WS_COMPARE(a->number, b->number);
}

static line_t line_at(const ws_html_t *html, const ws_position_t *position) {
  return (line_t){position->file, ws_file_id(&html->names, position->file), position->line,
                  .has_code = true};
}

static void merge_copies(lines_t *lines) {
  WS_SORT(lines, compare_lines);
  size_t kept = 0;
  for (size_t i = 0; i < lines->count; i++) {
    line_t line = lines->items[i];
    if (kept == 0 || compare_lines(&lines->items[kept - 1], &line) != 0) {
      lines->items[kept++] = line;
    } else {
      lines->items[kept - 1].count += line.count;
      lines->items[kept - 1].has_count |= line.has_count;
    }
  }
  lines->count = kept;
}

static ws_status_t find_lines(const ws_html_t *html, uint32_t function, const ws_places_t *places,
                              lines_t *lines) {
  for (size_t id = 0; id < places->keys.count; id++) {
    const ws_position_t *position = ws_place_at(places, id);
    if (ws_has_line(position)) WS_TRY(WS_PUSH(lines, line_at(html, position)));
  }
  const ws_place_counts_t *copies = &html->walk.coverage.copies;
  size_t first = WS_COUNT_BELOW(copies->items, copies->count, function, function);
  for (size_t i = first; i < copies->count; i++) {
    if (copies->items[i].function != function) break;
    line_t line = line_at(html, copies->items[i].position);
    line.has_count = true;
    line.count = copies->items[i].count;
    WS_TRY(WS_PUSH(lines, line));
  }
  merge_copies(lines);
  return WS_OK;
}

static ws_status_t add_line(const ws_html_t *html, line_t line, json_t **inout_list) {
  const char *text = NULL;
  if (!html->without_sources) {
    WS_TRY(ws_profile_source_line(html->profile, line.path, line.number, &text));
  }
  if (!text && !line.has_code) return WS_OK;
  ws_value_push(inout_list,
                json_pack("[oIs?o]", ws_id_value(line.file), (json_int_t)line.number, text,
                          line.has_count ? ws_count_value(line.count) : json_null()));
  return WS_OK;
}

static uint32_t gap_between(const line_t *a, const line_t *b) {
  return a->file == b->file ? b->number - a->number - 1 : UINT32_MAX;
}

static ws_status_t add_with_context(const ws_html_t *html, const lines_t *lines, size_t at,
                                    json_t **inout_list) {
  const line_t *line = &lines->items[at];
  uint32_t before = at > 0 ? gap_between(line - 1, line) : UINT32_MAX;
  uint32_t after = at + 1 < lines->count ? gap_between(line, line + 1) : UINT32_MAX;
  int64_t first = (int64_t)line->number - (before > WIDEST_GAP ? CONTEXT_LINES : 0);
  int64_t last = (int64_t)line->number + (after > WIDEST_GAP ? CONTEXT_LINES : after);
  for (int64_t number = first < 1 ? 1 : first; number <= last && number <= UINT32_MAX; number++) {
    line_t context = {line->path, line->file, .number = (uint32_t)number};
    WS_TRY(add_line(html, number == line->number ? *line : context, inout_list));
  }
  return WS_OK;
}

ws_status_t ws_add_source(const ws_html_t *html, uint32_t function, const ws_places_t *places,
                          json_t **inout_data) {
  lines_t lines = {0};
  json_t *list = json_array();
  ws_status_t status = find_lines(html, function, places, &lines);
  for (size_t i = 0; i < lines.count && !status; i++) {
    status = add_with_context(html, &lines, i, &list);
  }
  ws_value_set(inout_data, "source", list);
  WS_RELEASE(&lines);
  return status;
}
