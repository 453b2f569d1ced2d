#include "analysis/table.h"

_Static_assert(sizeof(ws_group_t) == 3 * sizeof(void *) + 6 * sizeof(uint32_t), "no padding");

// One level of a frame's inline chain.
typedef struct place_t {
  uint32_t id;
  uint32_t offset;
  uint32_t native_offset;
  const ws_function_t *function;
  const ws_position_t *position;
} place_t;

static bool is_inlined(const ws_position_t *position) {
  return position && position->inlined_at;
}

const char *ws_innermost_name(const ws_function_t *function, const ws_position_t *position) {
  return is_inlined(position) ? ws_source_name(position, NULL) : function->name;
}

static void by_module(const place_t *place, ws_group_t *group) {
  group->module = place->function->module;
}

static void by_function(const place_t *place, ws_group_t *group) {
  by_module(place, group);
  group->name = place->function->name;
  group->function = place->id;
  group->kind = place->function->kind;
}

static void by_source_function(const place_t *place, ws_group_t *group) {
  by_function(place, group);
  if (!is_inlined(place->position)) return;
  group->name = ws_innermost_name(place->function, place->position);
  group->function = WS_NONE;
  group->inlined = true;
}

static void by_file(const place_t *place, ws_group_t *group) {
  if (ws_has_line(place->position)) group->file = place->position->file;
}

// A line is one row wherever its code went. What has no line stays with its function.
static void by_line(const place_t *place, ws_group_t *group) {
  if (!ws_has_line(place->position)) {
    by_source_function(place, group);
    return;
  }
  group->name = ws_innermost_name(place->function, place->position);
  group->file = place->position->file;
  group->line = place->position->line;
}

static void by_local_inlined(const place_t *place, ws_group_t *group) {
  by_source_function(place, group);
  group->function = place->id;
}

static void by_local_line(const place_t *place, ws_group_t *group) {
  by_local_inlined(place, group);
  by_line(place, group);
  group->function = place->id;
}

static void by_local_inlined_call(const place_t *place, ws_group_t *group) {
  by_local_inlined(place, group);
  if (place->position) group->call = place->position->inlined_at;
}

static void by_local_offset(const place_t *place, ws_group_t *group) {
  by_function(place, group);
  group->offset = place->offset;
}

static void by_local_native_offset(const place_t *place, ws_group_t *group) {
  by_function(place, group);
  group->offset = place->native_offset;
}

static const struct {
  void (*describe)(const place_t *place, ws_group_t *group);
  bool follows_inlining;
} groupings[] = {
    [WS_BY_FUNCTION] = {by_function, false},
    [WS_BY_LINE] = {by_line, true},
    [WS_BY_FILE] = {by_file, true},
    [WS_BY_MODULE] = {by_module, false},
    [WS_BY_SOURCE_FUNCTION] = {by_source_function, true},
    [WS_BY_LOCAL_LINE] = {by_local_line, true},
    [WS_BY_LOCAL_INLINED] = {by_local_inlined, true},
    [WS_BY_LOCAL_INLINED_CALL] = {by_local_inlined_call, true},
    [WS_BY_LOCAL_OFFSET] = {by_local_offset, false},
    [WS_BY_LOCAL_NATIVE_OFFSET] = {by_local_native_offset, false},
};

static ws_status_t add_row(ws_table_t *table, ws_key_set_t *groups, const place_t *place,
                           uint32_t *out_row) {
  ws_group_t group = {
      .function = WS_NONE, .module = WS_NONE, .offset = WS_NONE, .kind = place->function->kind};
  // A file, line or module is one row, whether its code was kept or not.
  if (group.kind == WS_FUNCTION_DROPPED) group.kind = WS_FUNCTION_GUEST;
  groupings[table->grouping].describe(place, &group);
  WS_TRY(ws_key_set_add(groups, &group, sizeof group, out_row));
  if (*out_row < table->rows.count) return WS_OK;
  return WS_PUSH(&table->rows, (ws_row_t){.group = group, .function = place->id});
}

static ws_status_t add_place(ws_table_t *table, ws_key_set_t *groups, const place_t *place) {
  uint32_t row;
  WS_TRY(add_row(table, groups, place, &row));
  return WS_PUSH(&table->chains, row);
}

static ws_status_t add_frames(ws_table_t *table, ws_key_set_t *groups,
                              const ws_profile_t *profile) {
  WS_TRY(WS_RESIZE(&table->chain_starts, profile->frames.count + 1));
  for (size_t id = 0; id < profile->frames.count; id++) {
    const ws_frame_t *frame = &profile->frames.items[id];
    place_t place = {frame->function, frame->offset, frame->native_offset,
                     &profile->functions.items[frame->function], frame->position};
    if (profile->counted && !ws_sees_inside(profile))
      place.position = ws_first_position(place.function);
    WS_TRY(add_place(table, groups, &place));
    while (groupings[table->grouping].follows_inlining && is_inlined(place.position)) {
      place.position = place.position->inlined_at;
      WS_TRY(add_place(table, groups, &place));
    }
    table->chain_starts.items[id + 1] = table->chains.count;
  }
  return WS_OK;
}

// The result is valid until the next row is added.
static ws_status_t counts_at(ws_table_t *table, ws_key_set_t *groups, const ws_profile_t *profile,
                             ws_place_count_t at, ws_row_counts_t **out_counts) {
  place_t place = {at.function, WS_NONE, WS_NONE, &profile->functions.items[at.function],
                   at.position};
  uint32_t row;
  WS_TRY(add_row(table, groups, &place, &row));
  *out_counts = &table->rows.items[row].counts;
  return WS_OK;
}

static ws_status_t add_counts(ws_table_t *table, ws_key_set_t *groups, const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  const ws_coverage_t *coverage = &walk->coverage;
  ws_row_counts_t *counts;
  if (table->grouping == WS_BY_LINE || table->grouping == WS_BY_LOCAL_LINE) {
    for (size_t i = 0; i < coverage->copies.count; i++) {
      WS_TRY(counts_at(table, groups, profile, coverage->copies.items[i], &counts));
      counts->count += coverage->copies.items[i].count;
      ws_ratio_add(&counts->lines, coverage->copies.items[i].count);
    }
    return WS_OK;
  }
  for (size_t i = 0; table->grouping == WS_BY_FILE && i < coverage->lines.count; i++) {
    WS_TRY(counts_at(table, groups, profile, coverage->lines.items[i], &counts));
    ws_ratio_add(&counts->lines, coverage->lines.items[i].count);
  }
  for (uint32_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    if (!ws_counts_for_coverage(function)) continue;
    ws_place_count_t start = {.position = ws_first_position(function), .function = id};
    WS_TRY(counts_at(table, groups, profile, start, &counts));
    counts->calls += function->counts.calls;
    ws_ratio_add(&counts->functions, ws_has_run(function));
  }
  return WS_OK;
}

static ws_status_t add_values(ws_table_t *table, const ws_walk_t *walk) {
  ws_tally_t *tallies = calloc(table->rows.count + 1, sizeof *tallies);
  if (!tallies) return ws_out_of_memory();
  for (size_t i = 0; i < walk->steps.count; i++) {
    const ws_walk_step_t *step = &walk->steps.items[i];
    ws_chain_t chain = ws_table_chain(table, step->frame);
    for (size_t level = 0; level < chain.count; level++) {
      ws_tally_step(&tallies[chain.rows[level]], step);
    }
  }
  for (size_t row = 0; row < table->rows.count; row++) {
    table->rows.items[row].inclusive = tallies[row].value;
  }
  free(tallies);
  for (uint32_t frame = 0; frame < walk->self_of_frame.count; frame++) {
    uint32_t innermost = ws_table_chain(table, frame).rows[0];
    table->rows.items[innermost].self += walk->self_of_frame.items[frame];
  }
  return WS_OK;
}

int ws_compare_text(const char *a, const char *b) {
  return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int ws_compare_rows(const void *first, const void *second) {
  const ws_row_t *a = first;
  const ws_row_t *b = second;
  int order = WS_COMPARE(b->self, a->self);
  if (!order) order = WS_COMPARE(b->inclusive, a->inclusive);
  if (!order) order = ws_compare_text(a->group.name, b->group.name);
  if (!order) order = ws_compare_text(a->group.file, b->group.file);
  if (!order) order = WS_COMPARE(a->group.line, b->group.line);
  if (!order) order = WS_COMPARE(a->function, b->function);
  return order ? order : WS_COMPARE(a->group.offset, b->group.offset);
}

static ws_status_t sort_rows(ws_table_t *table, const ws_key_set_t *groups) {
  uint32_t *ranks = calloc(table->rows.count + 1, sizeof *ranks);
  if (!ranks) return ws_out_of_memory();
  WS_SORT(&table->rows, ws_compare_rows);
  for (uint32_t rank = 0; rank < table->rows.count; rank++) {
    ranks[ws_key_set_find(groups, &table->rows.items[rank].group, sizeof(ws_group_t))] = rank;
  }
  for (size_t i = 0; i < table->chains.count; i++) {
    table->chains.items[i] = ranks[table->chains.items[i]];
  }
  free(ranks);
  return WS_OK;
}

ws_status_t ws_table_make(const ws_walk_t *walk, ws_grouping_t grouping, ws_table_t *out_table) {
  *out_table = (ws_table_t){.grouping = grouping};
  ws_key_set_t groups = {0};
  ws_status_t status = add_frames(out_table, &groups, walk->profile);
  if (!status && walk->profile->counted) status = add_counts(out_table, &groups, walk);
  if (!status) status = add_values(out_table, walk);
  if (!status) status = sort_rows(out_table, &groups);
  ws_key_set_release(&groups);
  return status;
}

void ws_table_release(ws_table_t *table) {
  WS_RELEASE(&table->rows);
  WS_RELEASE(&table->chains);
  WS_RELEASE(&table->chain_starts);
}
