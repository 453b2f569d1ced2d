// The keys are listed in docs/reference.md. Only one record is in memory at a time.
#include "output/json.h"

#include "output/diff/formats.h"

static json_t *values_of(const ws_diff_t *diff, const ws_change_t *change) {
  json_t *record =
      json_pack("{s:I, s:I, s:I}", "old", (json_int_t)change->values[WS_OLD], "new",
                (json_int_t)change->values[WS_NEW], "change", (json_int_t)ws_change_amount(change));
  if (diff->is_sampled)
    ws_value_set(&record, "within_noise", json_boolean(change->is_within_noise));
  return record;
}

static json_t *function_place(const ws_side_t *side, const ws_row_t *row) {
  const ws_function_t *function = &side->profile->functions.items[row->function];
  if (function->kind != WS_FUNCTION_GUEST) return json_pack("{s:n, s:n}", "module", "index");
  return json_pack("{s:s, s:I}", "module", side->profile->modules.items[function->module].name,
                   "index", (json_int_t)function->index);
}

static json_t *line_place(const ws_row_t *row) {
  if (!row->group.file) return json_pack("{s:n, s:n}", "file", "line");
  return json_pack("{s:s, s:I}", "file", row->group.file, "line", (json_int_t)row->group.line);
}

static json_t *thread_place(const ws_side_t *side, const ws_row_t *row) {
  const ws_thread_t *thread = &side->profile->threads.items[row->group.thread];
  return json_pack("{s:s}", "process", ws_process_name(side->profile, thread));
}

static json_t *place_of(const ws_diff_t *diff, const ws_change_t *change, int side,
                        ws_grouping_t by) {
  const ws_row_t *row = change->rows[side];
  if (!row) return json_null();
  json_t *place = by == WS_BY_LINE     ? line_place(row)
                  : by == WS_BY_THREAD ? thread_place(&diff->sides[side], row)
                  : by == WS_BY_FUNCTION
                      ? function_place(&diff->sides[side], row)
                      : json_pack("{s:s*}", "file", by == WS_BY_FILE ? row->group.file : NULL);
  ws_value_set(&place, "members", json_integer(change->row_counts[side]));
  return place;
}

static json_t *record_of(const ws_diff_t *diff, const ws_change_t *change, ws_grouping_t by) {
  static const char *const presences[] = {
      [WS_IN_BOTH] = "both",      [WS_ADDED] = "added",       [WS_REMOVED] = "removed",
      [WS_ONLY_NEW] = "only_new", [WS_ONLY_OLD] = "only_old", [WS_UNMATCHED] = "unmatched"};
  json_t *record = json_pack("{s:s, s:s*}", by == WS_BY_LINE ? "function" : "name", change->name,
                             "source", change->source);
  int side = ws_change_side(change);
  if (by == WS_BY_FUNCTION) {
    ws_value_set(&record, "kind",
                 json_string(ws_row_kind(diff->sides[side].profile, change->rows[side])));
  }
  ws_value_join(&record, values_of(diff, change));
  ws_value_join(&record, json_pack("{s:s, s:o, s:o}", "presence", presences[change->presence],
                                   "in_old", place_of(diff, change, WS_OLD, by), "in_new",
                                   place_of(diff, change, WS_NEW, by)));
  return record;
}

static ws_status_t write_changes(const ws_diff_t *diff, ws_grouping_t by, size_t limit,
                                 FILE *stream) {
  const ws_comparison_t *comparison = ws_diff_by(diff, by);
  (void)fprintf(stream, ",\n  \"%ss\": [", ws_grouping_names[by]);
  for (size_t i = 0; i < comparison->ranked.count && i < limit; i++) {
    WS_TRY(ws_put_json(stream, i ? ",\n    " : "\n    ",
                       record_of(diff, comparison->ranked.items[i], by)));
  }
  (void)fputs("\n  ]", stream);
  return WS_OK;
}

ws_status_t ws_diff_json(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream) {
  WS_TRY(ws_put_json(stream, "{\n  \"unit\": ", json_string(diff->unit)));
  WS_TRY(ws_put_json(stream, ",\n  \"total\": ", values_of(diff, &diff->total)));
  if (options->has_gate) {
    WS_TRY(ws_put_json(
        stream, ",\n  \"passed\": ", json_boolean(!ws_diff_exceeds(diff, options->fail_above))));
  }
  WS_TRY(write_changes(diff, WS_BY_FUNCTION, options->limit, stream));
  if (options->by != WS_BY_FUNCTION)
    WS_TRY(write_changes(diff, options->by, options->limit, stream));
  (void)fputs(",\n  \"notes\": [", stream);
  for (size_t i = 0; i < diff->notes.count; i++) {
    WS_TRY(ws_put_json(stream, i ? ", " : "", json_string(diff->notes.items[i])));
  }
  (void)fputs("]\n}\n", stream);
  return WS_OK;
}
