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
  return order ? order : compare_offsets(first, second);
}

static ws_status_t make_rows(const ws_walk_t *walk, ws_grouping_t grouping, ws_rows_t *out_rows) {
  ws_table_t table;
  ws_status_t status = ws_table_make(walk, grouping, &table);
  *out_rows = table.rows;
  table.rows = (ws_rows_t){0};
  ws_table_release(&table);
  size_t kept = 0;
  for (size_t i = 0; i < out_rows->count; i++) {
    const ws_row_t *row = &out_rows->items[i];
    if (row->inclusive || row->counts.lines.total) out_rows->items[kept++] = *row;
  }
  out_rows->count = kept;
  WS_SORT(out_rows, compare_places);
  return status;
}

ws_status_t ws_heat_make(const ws_walk_t *walk, ws_heat_t *out_heat) {
  *out_heat = (ws_heat_t){0};
  WS_TRY(make_rows(walk, WS_BY_LOCAL_LINE, &out_heat->lines));
  WS_TRY(make_rows(walk, WS_BY_LOCAL_INLINED, &out_heat->inlined));
  WS_TRY(make_rows(walk, WS_BY_LOCAL_INLINED_CALL, &out_heat->inlined_calls));
  if (walk->profile->counted) return WS_OK;
  WS_TRY(make_rows(walk, WS_BY_LOCAL_OFFSET, &out_heat->offsets));
  return make_rows(walk, WS_BY_LOCAL_NATIVE_OFFSET, &out_heat->native_offsets);
}

void ws_heat_release(ws_heat_t *heat) {
  WS_RELEASE(&heat->lines);
  WS_RELEASE(&heat->inlined);
  WS_RELEASE(&heat->inlined_calls);
  WS_RELEASE(&heat->offsets);
  WS_RELEASE(&heat->native_offsets);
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

ws_span_t ws_rows_of_function(const ws_rows_t *rows, uint32_t function) {
  return find_all(rows, &(ws_row_t){.function = function}, compare_functions);
}

ws_span_t ws_rows_like(const ws_rows_t *rows, const ws_row_t *row) {
  return find_all(rows, row, compare_source_functions);
}

const ws_row_t *ws_find_line(ws_span_t lines, const ws_function_t *function,
                             const ws_position_t *position) {
  if (!lines.count || !ws_has_line(position)) return NULL;
  ws_row_t key = {.function = lines.rows[0].function,
                  .group = {.name = ws_innermost_name(function, position),
                            .file = position->file,
                            .line = position->line,
                            .offset = WS_NONE,
                            .inlined = position->inlined_at != NULL}};
  return find(lines, &key, compare_places);
}

const ws_row_t *ws_find_offset(ws_span_t offsets, uint32_t offset) {
  return find(offsets, &(ws_row_t){.group.offset = offset}, compare_offsets);
}
