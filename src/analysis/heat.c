#include "analysis/heat.h"

typedef int compare_t(const void *first, const void *second);

static int compare_functions(const void *first, const void *second) {
  return WS_COMPARE(((const ws_row_t *)first)->function, ((const ws_row_t *)second)->function);
}

static int compare_source_functions(const void *first, const void *second) {
  const ws_group_t *a = &((const ws_row_t *)first)->group;
  const ws_group_t *b = &((const ws_row_t *)second)->group;
  int order = compare_functions(first, second);
  if (!order) order = WS_COMPARE(a->inlined, b->inlined);
  return order ? order : ws_compare_text(a->name, b->name);
}

static int compare_offsets(const void *first, const void *second) {
  return WS_COMPARE(((const ws_row_t *)first)->group.offset,
                    ((const ws_row_t *)second)->group.offset);
}

static int compare_places(const void *first, const void *second) {
  const ws_group_t *a = &((const ws_row_t *)first)->group;
  const ws_group_t *b = &((const ws_row_t *)second)->group;
  int order = compare_source_functions(first, second);
  if (!order) order = ws_compare_text(a->file, b->file);
  if (!order) order = WS_COMPARE(a->line, b->line);
  if (!order) order = WS_COMPARE(a->call ? a->call->id : 0, b->call ? b->call->id : 0);
  if (!order) order = WS_COMPARE(a->body, b->body);
  return order ? order : compare_offsets(first, second);
}

static ws_status_t make_rows(const ws_walk_t *walk, ws_grouping_t grouping, ws_table_t *out_table) {
  WS_TRY(ws_table_make(walk, grouping, out_table));
  ws_rows_t *rows = &out_table->rows;
  size_t kept = 0;
  for (size_t i = 0; i < rows->count; i++) {
    const ws_row_t *row = &rows->items[i];
    bool has_value = row->inclusive || row->counts.lines.total;
    for (size_t id = 0; id < walk->profile->metrics.count; id++) has_value |= row->values[id] != 0;
    if (has_value) rows->items[kept++] = *row;
  }
  rows->count = kept;
  WS_SORT(rows, compare_places);
  return WS_OK;
}

ws_status_t ws_heat_make(const ws_walk_t *walk, ws_heat_t *out_heat) {
  const ws_profile_t *profile = walk->profile;
  *out_heat = (ws_heat_t){0};
  WS_TRY(make_rows(walk, WS_BY_LOCAL_LINE, &out_heat->lines));
  WS_TRY(make_rows(walk, WS_BY_LOCAL_INLINED, &out_heat->inlined));
  WS_TRY(make_rows(walk, WS_BY_LOCAL_INLINED_CALL, &out_heat->inlined_calls));
  bool has_offsets = false;
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    has_offsets |= ws_knows_lines(metric) && !ws_is_of_executions(profile, metric);
  }
  if (!has_offsets) return WS_OK;
  WS_TRY(make_rows(walk, WS_BY_LOCAL_OFFSET, &out_heat->offsets));
  return make_rows(walk, WS_BY_LOCAL_NATIVE_OFFSET, &out_heat->native_offsets);
}

void ws_heat_release(ws_heat_t *heat) {
  ws_table_release(&heat->lines);
  ws_table_release(&heat->inlined);
  ws_table_release(&heat->inlined_calls);
  ws_table_release(&heat->offsets);
  ws_table_release(&heat->native_offsets);
}

static const ws_row_t *find(ws_span_t span, const ws_row_t *key, compare_t *compare) {
  return span.count ? bsearch(key, span.rows, span.count, sizeof *key, compare) : NULL;
}

static ws_span_t find_all(const ws_rows_t *rows, const ws_row_t *key, compare_t *compare) {
  const ws_row_t *first = find((ws_span_t){rows->items, rows->count}, key, compare);
  if (!first) return (ws_span_t){0};
  const ws_row_t *end = first;
  while (first > rows->items && compare(key, first - 1) == 0) first--;
  while (end < rows->items + rows->count && compare(key, end) == 0) end++;
  return (ws_span_t){first, (size_t)(end - first)};
}

ws_span_t ws_rows_of_function(const ws_table_t *table, uint32_t function) {
  return find_all(&table->rows, &(ws_row_t){.function = function}, compare_functions);
}

ws_span_t ws_rows_like(const ws_table_t *table, const ws_row_t *row) {
  return find_all(&table->rows, row, compare_source_functions);
}

const ws_row_t *ws_find_line(ws_span_t lines, const ws_function_t *function,
                             const ws_position_t *position) {
  if (!lines.count || !ws_has_line(position)) return NULL;
  ws_row_t key = {.function = lines.rows[0].function,
                  .group = {.name = ws_innermost_name(function, position),
                            .file = position->file,
                            .line = position->line,
                            .offset = WS_NONE,
                            .body = WS_NONE,
                            .inlined = position->inlined_at != NULL}};
  return find(lines, &key, compare_places);
}

const ws_row_t *ws_find_offset(ws_span_t offsets, uint32_t offset) {
  return find(offsets, &(ws_row_t){.group.offset = offset}, compare_offsets);
}
