// Source positions, and the text around them.
#include "output/html/parts.h"
#include "profile/sources.h"

enum { CONTEXT_LINES = 3, WIDEST_GAP = 24 };

typedef WS_VECTOR(const ws_position_t *) lines_t;

ws_status_t ws_places_add(ws_places_t *places, const ws_position_t *position, uint32_t *out_id) {
  *out_id = WS_NONE;
  for (; position; position = position->inlined_at) {
    size_t known = places->count;
    uintptr_t key = (uintptr_t)position;
    uint32_t id;
    WS_TRY(ws_key_set_add(places, &key, sizeof key, &id));
    if (*out_id == WS_NONE) *out_id = id;
    if (id < known) break;
  }
  return WS_OK;
}

static json_t *place_value(const ws_html_t *html, const ws_places_t *places,
                           const ws_position_t *position) {
  uintptr_t call = (uintptr_t)position->inlined_at;
  const char *inlined = call ? ws_source_name(position, NULL) : NULL;
  return json_pack("[oIos?o]", ws_file_value(html, position->file), (json_int_t)position->line,
                   ws_id_value(ws_key_set_find(places, &call, sizeof call)), inlined,
                   ws_short_name_value(inlined));
}

static int compare_lines(const void *first, const void *second) {
  const ws_position_t *a = *(const ws_position_t *const *)first;
  const ws_position_t *b = *(const ws_position_t *const *)second;
  int order = ws_compare_text(a->file, b->file);
  return order ? order : WS_COMPARE(a->line, b->line);
}

static int64_t distance(const ws_position_t *a, const ws_position_t *b) {
  return a && b && a->file == b->file ? b->line - a->line : UINT32_MAX;
}

// Context fills a short gap up to the next line that has code.
static ws_status_t add_lines(const ws_html_t *html, const lines_t *lines, size_t at,
                             bool with_context, json_t **inout_list) {
  const ws_position_t *line = lines->items[at];
  int64_t before = distance(at ? lines->items[at - 1] : NULL, line) - 1;
  int64_t after = distance(line, at + 1 < lines->count ? lines->items[at + 1] : NULL) - 1;
  int64_t first = (int64_t)line->line + (before < 0), last = line->line;
  if (with_context && before > WIDEST_GAP) first -= CONTEXT_LINES;
  if (with_context && after > 0) last += after > WIDEST_GAP ? CONTEXT_LINES : after;
  for (int64_t number = first < 1 ? 1 : first; number <= last && number <= UINT32_MAX; number++) {
    const char *text = NULL;
    if (!html->without_sources)
      WS_TRY(ws_profile_source_line(html->profile, line->file, (uint32_t)number, &text));
    if (!text && number != line->line) continue;
    ws_value_push(inout_list,
                  json_pack("[oIs?]", ws_file_value(html, line->file), (json_int_t)number, text));
  }
  return WS_OK;
}

ws_status_t ws_add_places(const ws_html_t *html, const ws_places_t *places, bool with_context,
                          json_t **inout_data) {
  json_t *list = json_array(), *source = json_array();
  lines_t lines = {0};
  ws_status_t status = WS_OK;
  for (size_t id = 0; id < places->count && !status; id++) {
    const ws_position_t *position = ((const ws_position_t *const *)places->keys)[id];
    ws_value_push(&list, place_value(html, places, position));
    if (ws_has_line(position)) status = WS_PUSH(&lines, position);
  }
  WS_SORT(&lines, compare_lines);
  for (size_t i = 0; i < lines.count && !status; i++)
    status = add_lines(html, &lines, i, with_context, &source);
  ws_value_set(inout_data, "places", list);
  ws_value_set(inout_data, "source", source);
  WS_RELEASE(&lines);
  return status;
}
