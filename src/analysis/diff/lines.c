// Which line of one build is which of the other, although lines have moved.
#include "analysis/diff/match.h"
#include "analysis/metrics.h"

enum { CONTEXT_LINES = 2 };

typedef struct line_t {
  const char *source;  // Recorded, without indentation; or NULL.
  uint64_t function;   // The rest are hashes.
  uint64_t file_name;
  uint64_t context;
} line_t;

typedef struct lines_t {
  ws_diff_t *diff;
  WS_VECTOR(line_t) of_row[WS_SIDE_COUNT];
  ws_key_set_t files_with_text[WS_SIDE_COUNT];  // By the hash of their name.
} lines_t;

static const ws_row_t *row_of(const lines_t *lines, int side, uint32_t row) {
  return &lines->diff->lines.tables[side].rows.items[row];
}

static const char *source_of(const ws_profile_t *profile, const char *file, uint32_t line) {
  const char *source = ws_profile_recorded_line(profile, file, line);
  return source ? source + strspn(source, " \t") : NULL;
}

static uint64_t hash_context(const ws_profile_t *profile, const ws_group_t *group) {
  uint64_t hashes[2 * CONTEXT_LINES + 1];
  for (uint32_t i = 0; i < WS_COUNT_OF(hashes); i++) {
    hashes[i] = ws_text_hash(source_of(profile, group->file, group->line + i - CONTEXT_LINES));
  }
  return ws_hash(hashes, sizeof hashes);
}

static ws_status_t describe_rows(lines_t *lines, int side) {
  const ws_profile_t *profile = lines->diff->sides[side].profile;
  WS_TRY(WS_RESIZE(&lines->of_row[side], lines->diff->lines.tables[side].rows.count));
  for (uint32_t id = 0; id < lines->of_row[side].count; id++) {
    const ws_row_t *row = row_of(lines, side, id);
    const ws_function_t *function = &profile->functions.items[row->function];
    line_t *line = &lines->of_row[side].items[id];
    bool is_unnamed = row->group.name == function->name && ws_is_unnamed(function);
    line->function = is_unnamed ? 0 : ws_text_hash(row->group.name);
    if (!row->group.file) continue;
    line->file_name = ws_file_name_hash(row->group.file);
    line->source = source_of(profile, row->group.file, row->group.line);
    if (!line->source) continue;
    line->context = hash_context(profile, &row->group);
    uint32_t file;
    WS_TRY(
        ws_key_set_add(&lines->files_with_text[side], &line->file_name, sizeof(uint64_t), &file));
  }
  return WS_OK;
}

static bool by_number(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const lines_t *lines = context;
  const line_t *line = &lines->of_row[side].items[row];
  const ws_group_t *group = &row_of(lines, side, row)->group;
  *out_key = (ws_match_key_t){{line->function, line->file_name, group->line}};
  return group->file != NULL;
}

static bool by_path_and_number(const void *context, int side, uint32_t row,
                               ws_match_key_t *out_key) {
  if (!by_number(context, side, row, out_key)) return false;
  out_key->parts[1] = ws_text_hash(row_of(context, side, row)->group.file);
  return true;
}

static bool by_text(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const line_t *line = &((const lines_t *)context)->of_row[side].items[row];
  *out_key = (ws_match_key_t){{line->function, line->file_name, ws_text_hash(line->source)}};
  return line->source != NULL;
}

static bool by_text_and_context(const void *context, int side, uint32_t row,
                                ws_match_key_t *out_key) {
  if (!by_text(context, side, row, out_key)) return false;
  out_key->parts[3] = ((const lines_t *)context)->of_row[side].items[row].context;
  return true;
}

static bool by_text_in_any_file(const void *context, int side, uint32_t row,
                                ws_match_key_t *out_key) {
  if (!by_text(context, side, row, out_key)) return false;
  out_key->parts[1] = 0;
  return out_key->parts[0] != 0;
}

static bool by_number_without_text(const void *context, int side, uint32_t row,
                                   ws_match_key_t *out_key) {
  const lines_t *lines = context;
  const line_t *line = &lines->of_row[side].items[row];
  uint32_t other =
      ws_key_set_find(&lines->files_with_text[!side], &line->file_name, sizeof(uint64_t));
  return (!line->source || other == WS_NONE) && by_number(context, side, row, out_key);
}

// What has no line stays with its function, however that was matched.
static bool without_line(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  const lines_t *lines = context;
  const ws_row_t *row = row_of(lines, side, id);
  uint64_t function = row->group.inlined
                          ? ws_text_hash(row->group.name)
                          : lines->diff->sides[side].change_of_function.items[row->function];
  *out_key = (ws_match_key_t){{row->group.inlined, function}};
  return row->group.file == NULL;
}

static const ws_match_rule_t rules[] = {
    {without_line, WS_MATCH_ANY},
    {by_text_and_context, WS_MATCH_UNIQUE},
    {by_text, WS_MATCH_SHARED},
    {by_text_in_any_file, WS_MATCH_UNIQUE},
};

static bool is_same_build(const ws_diff_t *diff) {
  const ws_profile_t *old = diff->sides[WS_OLD].profile;
  const ws_profile_t *new = diff->sides[WS_NEW].profile;
  for (size_t i = 0; i < new->modules.count; i++) {
    if (ws_profile_find_module(old, new->modules.items[i].hash) == WS_NONE) return false;
  }
  return old->modules.count == new->modules.count;
}

// The hottest file of which a line's change rests on its number alone, or NULL. Changes from
// `first` on were matched so.
static const char *file_without_text(const lines_t *lines, size_t first) {
  const ws_comparison_t *comparison = &lines->diff->lines;
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    for (uint32_t row = 0; row < lines->of_row[side].count; row++) {
      uint32_t change = comparison->change_of_row[side].items[row];
      const char *file = row_of(lines, side, row)->group.file;
      if (change < first || !file || lines->of_row[side].items[row].source) continue;
      if (ws_change_amount(&comparison->changes.items[change])) return file;
    }
  }
  return NULL;
}

static ws_status_t match_by_number(lines_t *lines) {
  ws_diff_t *diff = lines->diff;
  size_t known = diff->lines.changes.count;
  WS_TRY(ws_match(&diff->lines, lines, &(ws_match_rule_t){by_number_without_text, WS_MATCH_SHARED},
                  1));
  WS_TRY(ws_match_rest(&diff->lines));
  const char *example = file_without_text(lines, known);
  if (!example) return WS_OK;
  return ws_diff_note(diff,
                      ws_arena_format(&diff->text,
                                      "Where a profile lacks the source text, as for %s, lines "
                                      "are matched by number, which is wrong if they moved.",
                                      example));
}

static void complete_change(const lines_t *lines, ws_change_t *change) {
  const ws_diff_t *diff = lines->diff;
  int side = ws_change_side(change);
  const ws_row_t *row = change->rows[side];
  change->source = lines->of_row[side].items[row - row_of(lines, side, 0)].source;
  if (row->group.file || row->group.inlined) return;
  uint32_t function = diff->sides[side].change_of_function.items[row->function];
  if (diff->functions.changes.items[function].presence == WS_UNMATCHED) {
    change->presence = WS_UNMATCHED;
  }
}

static ws_status_t match_lines(lines_t *lines) {
  ws_diff_t *diff = lines->diff;
  WS_TRY(ws_match_begin(diff, WS_BY_LINE, &diff->lines));
  for (int side = 0; side < WS_SIDE_COUNT; side++) WS_TRY(describe_rows(lines, side));
  if (is_same_build(diff)) {
    WS_TRY(ws_match(&diff->lines, lines, &(ws_match_rule_t){by_path_and_number, WS_MATCH_ANY}, 1));
  }
  WS_TRY(ws_match(&diff->lines, lines, rules, WS_COUNT_OF(rules)));
  WS_TRY(match_by_number(lines));
  for (size_t i = 0; i < diff->lines.changes.count; i++) {
    complete_change(lines, &diff->lines.changes.items[i]);
  }
  return ws_match_end(diff, &diff->lines);
}

ws_status_t ws_diff_lines(ws_diff_t *diff) {
  lines_t lines = {.diff = diff};
  ws_status_t status = match_lines(&lines);
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    WS_RELEASE(&lines.of_row[side]);
    ws_key_set_release(&lines.files_with_text[side]);
  }
  return status;
}

void ws_diff_forget_sources(ws_diff_t *diff) {
  diff->hides_sources = true;
  for (size_t i = 0; i < diff->lines.changes.count; i++) diff->lines.changes.items[i].source = NULL;
}
