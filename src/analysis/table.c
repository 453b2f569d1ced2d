#include "analysis/table.h"

#include "analysis/labels.h"
#include "base/os/parallel.h"
#include "wasm/layout.h"

_Static_assert(sizeof(ws_group_t) == 3 * sizeof(void *) + 8 * sizeof(uint32_t), "no padding");

const char *const ws_grouping_names[] = {"function", "line",    "file",    "module", "thread",
                                         "section",  "package", "generic", NULL};

static const ws_grouping_t inlining_twins[][2] = {{WS_BY_FUNCTION, WS_BY_SOURCE_FUNCTION},
                                                  {WS_BY_PACKAGE, WS_BY_SOURCE_PACKAGE},
                                                  {WS_BY_GENERIC, WS_BY_SOURCE_GENERIC}};

static ws_grouping_t twin_of(ws_grouping_t grouping, bool with_inlining) {
  for (size_t i = 0; i < WS_COUNT_OF(inlining_twins); i++) {
    if (inlining_twins[i][!with_inlining] == grouping) return inlining_twins[i][with_inlining];
  }
  return grouping;
}

ws_grouping_t ws_with_inlining(ws_grouping_t grouping) {
  return twin_of(grouping, true);
}

ws_grouping_t ws_without_inlining(ws_grouping_t grouping) {
  return twin_of(grouping, false);
}

// One level of a frame's inline chain.
typedef struct place_t {
  uint32_t id;
  const ws_frame_t *frame;  // NULL for a place that only has counts.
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

// A module is one row with its sections.
static void by_whole_module(const place_t *place, ws_group_t *group) {
  by_module(place, group);
  if (group->kind == WS_FUNCTION_SECTION && group->module != WS_NONE)
    group->kind = WS_FUNCTION_GUEST;
}

static void by_section(const place_t *place, ws_group_t *group) {
  const char *name = place->function->origin;
  bool is_code = group->kind != WS_FUNCTION_SECTION || strcmp(name, WS_CODE_SECTION) == 0;
  group->name = is_code ? WS_CODE_SECTION : name;
  group->kind = WS_FUNCTION_SECTION;
}

// Its many sections would push the code out of sight.
static void join_dwarf(ws_group_t *group) {
  if (group->kind != WS_FUNCTION_SECTION || !group->name || !ws_is_dwarf_section(group->name))
    return;
  group->name = ".debug_*";
  group->function = WS_NONE;
}

// Among rows of many functions, what has no owner goes by its section.
static void by_owner(const place_t *place, ws_group_t *group) {
  if (group->kind == WS_FUNCTION_SECTION) group->name = place->function->name;
  join_dwarf(group);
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
  by_owner(place, group);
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
  if (place->frame) group->offset = place->frame->offset;
}

static void by_local_native_offset(const place_t *place, ws_group_t *group) {
  by_function(place, group);
  if (!place->frame) return;
  group->offset = place->frame->native_offset;
  group->body = place->frame->body;
}

static const char *file_of(const ws_position_t *position) {
  return ws_has_line(position) ? position->file : NULL;
}

// `place` has a position only if inlined functions count for themselves.
static ws_status_t label_package(ws_labeller_t *labeller, const place_t *place, ws_group_t *group) {
  const ws_function_t *function = place->function;
  bool is_foreign_wasm =
      group->kind == WS_FUNCTION_FOREIGN && strcmp(function->origin, WS_WASM_ORIGIN) == 0;
  if (group->kind != WS_FUNCTION_GUEST && !is_foreign_wasm) return WS_OK;
  group->kind = WS_FUNCTION_GUEST;
  const ws_position_t *position = place->position;
  if (!is_inlined(position) && (!ws_has_line(position) || position->function)) {
    return ws_label_package(labeller, function->name, file_of(ws_first_position(function)),
                            &group->name);
  }
  // A source map has the file of inlined code, but no name for it.
  return ws_label_package(labeller, position->function, position->file, &group->name);
}

// Namesakes without a scope or type arguments are one function only if they are of one file.
static ws_status_t label_generic(ws_labeller_t *labeller, const place_t *place, ws_group_t *group) {
  join_dwarf(group);
  if (group->kind != WS_FUNCTION_GUEST && group->kind != WS_FUNCTION_FOREIGN) return WS_OK;
  WS_TRY(ws_label_generic(labeller, ws_innermost_name(place->function, place->position),
                          &group->name));
  bool is_plain = !strstr(group->name, "..") &&
                  (!strstr(group->name, "::") || strstr(group->name, "(anonymous namespace)"));
  const ws_position_t *first = ws_first_position(place->function);
  if (is_plain && !place->position) group->file = file_of(first);
  if (!is_plain || first || place->position) group->function = WS_NONE;
  return WS_OK;
}

static const struct {
  void (*describe)(const place_t *place, ws_group_t *group);
  bool follows_inlining;
  ws_status_t (*label)(ws_labeller_t *labeller, const place_t *place, ws_group_t *group);
} groupings[] = {
    [WS_BY_FUNCTION] = {by_function, false, NULL},
    [WS_BY_LINE] = {by_line, true, NULL},
    [WS_BY_FILE] = {by_file, true, NULL},
    [WS_BY_MODULE] = {by_whole_module, false, NULL},
    [WS_BY_SECTION] = {by_section, false, NULL},
    [WS_BY_PACKAGE] = {by_owner, false, label_package},
    [WS_BY_GENERIC] = {by_function, false, label_generic},
    [WS_BY_SOURCE_FUNCTION] = {by_source_function, true, NULL},
    [WS_BY_SOURCE_PACKAGE] = {by_owner, true, label_package},
    [WS_BY_SOURCE_GENERIC] = {by_function, true, label_generic},
    [WS_BY_LOCAL_LINE] = {by_local_line, true, NULL},
    [WS_BY_LOCAL_INLINED] = {by_local_inlined, true, NULL},
    [WS_BY_LOCAL_INLINED_CALL] = {by_local_inlined_call, true, NULL},
    [WS_BY_LOCAL_OFFSET] = {by_local_offset, false, NULL},
    [WS_BY_LOCAL_NATIVE_OFFSET] = {by_local_native_offset, false, NULL},
};

bool ws_follows_inlining(ws_grouping_t grouping) {
  return groupings[grouping].follows_inlining;
}

typedef struct builder_t {
  const ws_walk_t *walk;
  const ws_profile_t *profile;
  ws_table_t *table;
  ws_key_set_t groups;
  WS_VECTOR(uint32_t) start_rows;  // By function that has counts: the row of its first line.
  ws_labeller_t labeller;
  ws_key_set_t instances;  // Row, function and inlined call.
} builder_t;

static const ws_group_t no_group = {
    .function = WS_NONE, .module = WS_NONE, .offset = WS_NONE, .body = WS_NONE};

ws_row_t ws_function_row(const ws_profile_t *profile, uint32_t id, const ws_position_t *position) {
  ws_row_t row = {no_group, .function = id};
  by_source_function(&(place_t){id, NULL, &profile->functions.items[id], position}, &row.group);
  return row;
}

static ws_status_t add_group(builder_t *builder, ws_group_t group, uint32_t function,
                             uint32_t *out_row) {
  ws_rows_t *rows = &builder->table->rows;
  WS_TRY(ws_key_set_add(&builder->groups, &group, sizeof group, out_row));
  return *out_row < rows->count ? WS_OK
                                : WS_PUSH(rows, (ws_row_t){.group = group, .function = function});
}

static ws_status_t add_row(builder_t *builder, const place_t *place, uint32_t *out_row) {
  ws_group_t group = no_group;
  // A file, line or module is one row, whether its code was kept or not.
  if (place->function->kind != WS_FUNCTION_DROPPED) group.kind = place->function->kind;
  // By file or module, each origin has a row.
  if (group.kind == WS_FUNCTION_FOREIGN) group.name = place->function->origin;
  ws_grouping_t grouping = builder->table->grouping;
  groupings[grouping].describe(place, &group);
  if (groupings[grouping].label) {
    place_t known = *place;
    if (!ws_follows_inlining(grouping)) known.position = NULL;
    WS_TRY(groupings[grouping].label(&builder->labeller, &known, &group));
    return add_group(builder, group, place->id, out_row);
  }
  const uint32_t *first_instances = builder->walk->first_instances;
  if (first_instances && grouping != WS_BY_SECTION) join_dwarf(&group);
  if (first_instances && group.function != WS_NONE) {
    group.function = first_instances[group.function];
    return add_group(builder, group, group.function, out_row);
  }
  return add_group(builder, group, place->id, out_row);
}

static ws_status_t count_instance(builder_t *builder, const place_t *place, uint32_t row) {
  bool is_copy = ws_follows_inlining(builder->table->grouping) && is_inlined(place->position);
  const uint32_t key[] = {row, place->id, is_copy ? place->position->inlined_at->id : WS_NONE};
  size_t known = builder->instances.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&builder->instances, key, sizeof key, &id));
  builder->table->rows.items[row].instances += id == known;
  return WS_OK;
}

static ws_status_t add_place(builder_t *builder, const place_t *place) {
  uint32_t row;
  WS_TRY(add_row(builder, place, &row));
  if (ws_without_inlining(builder->table->grouping) == WS_BY_GENERIC &&
      place->function->kind != WS_FUNCTION_SECTION) {
    WS_TRY(count_instance(builder, place, row));
  }
  return WS_PUSH(&builder->table->chains, row);
}

// A metric of all functions, each as a whole, belongs to the file of a function's first line.
static bool is_at_start(const ws_metric_t *metric) {
  return (!ws_knows_lines(metric) || metric->knows_only_calls) && metric->is_complete;
}

static bool is_placed_at_start(const ws_table_t *table, const ws_metric_t *metric,
                               const ws_frame_t *frame) {
  if (!metric->knows_only_calls) return is_at_start(metric);
  return table->grouping == WS_BY_FILE && frame->offset == WS_NONE;
}

static ws_status_t add_frames(builder_t *builder) {
  const ws_profile_t *profile = builder->profile;
  ws_table_t *table = builder->table;
  WS_TRY(WS_RESIZE(&table->chain_starts, profile->frames.count + 1));
  for (size_t id = 0; id < profile->frames.count; id++) {
    const ws_frame_t *frame = &profile->frames.items[id];
    place_t place = {frame->function, frame, &profile->functions.items[frame->function],
                     frame->position};
    if (is_placed_at_start(table, profile->metric, frame))
      place.position = ws_first_position(place.function);
    WS_TRY(add_place(builder, &place));
    while (groupings[table->grouping].follows_inlining && is_inlined(place.position)) {
      place.position = place.position->inlined_at;
      if (!ws_covers_file(profile, place.position->file)) break;
      WS_TRY(add_place(builder, &place));
    }
    table->chain_starts.items[id + 1] = table->chains.count;
  }
  return WS_OK;
}

static ws_status_t add_threads(builder_t *builder) {
  ws_group_t group = no_group;
  for (uint32_t row; group.thread < builder->profile->threads.count; group.thread++) {
    WS_TRY(add_group(builder, group, WS_NONE, &row));
  }
  return WS_OK;
}

static ws_status_t row_at(builder_t *builder, ws_place_count_t at, uint32_t *out_row) {
  place_t place = {at.function, NULL, &builder->profile->functions.items[at.function], at.position};
  return add_row(builder, &place, out_row);
}

static ws_status_t add_line_counts(builder_t *builder, const ws_place_counts_t *lines) {
  for (size_t i = 0; i < lines->count; i++) {
    uint32_t row;
    WS_TRY(row_at(builder, lines->items[i], &row));
    ws_row_counts_t *counts = &builder->table->rows.items[row].counts;
    counts->count = ws_count_of_both(builder->profile, counts->count, lines->items[i].count);
    ws_ratio_add(&counts->lines, lines->items[i].count);
  }
  return WS_OK;
}

static ws_status_t add_counts(builder_t *builder) {
  const ws_profile_t *profile = builder->profile;
  ws_grouping_t grouping = builder->table->grouping;
  if (grouping == WS_BY_LINE || grouping == WS_BY_LOCAL_LINE) {
    return add_line_counts(builder, &builder->walk->coverage.copies);
  }
  if (grouping == WS_BY_FILE) WS_TRY(add_line_counts(builder, &builder->walk->coverage.lines));
  WS_TRY(WS_RESIZE(&builder->start_rows, profile->functions.count));
  for (uint32_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    if (!function->has_counts) continue;
    if (function->kind == WS_FUNCTION_DROPPED && profile->metric->is_of_file) continue;
    uint32_t *row = &builder->start_rows.items[id];
    WS_TRY(row_at(builder, (ws_place_count_t){ws_first_position(function), .function = id}, row));
    ws_row_counts_t *counts = &builder->table->rows.items[*row].counts;
    counts->calls += function->counts.calls;
    if (grouping != WS_BY_MODULE && ws_is_copy(profile, id)) continue;
    ws_ratio_add(&counts->functions, ws_has_run(function));
  }
  return WS_OK;
}

bool ws_table_has_metric(const ws_profile_t *profile, ws_grouping_t grouping,
                         const ws_metric_t *metric) {
  if (!ws_is_other_metric(profile, metric)) return false;
  if (grouping == WS_BY_THREAD) return metric->run == profile->metric->run;
  if (grouping <= WS_BY_GENERIC && !ws_follows_inlining(grouping)) return true;
  if (grouping == WS_BY_FILE && is_at_start(metric)) return true;
  // As a column, it would give 0 for each line that calls no library.
  if (metric->knows_only_calls && grouping != WS_BY_SOURCE_FUNCTION) return false;
  if (metric->knows_only_calls && metric->run == profile->metric->run) return true;
  return ws_has_self_by_line(profile, metric) && ws_knows_lines(profile->metric);
}

static uint32_t row_of_node(const builder_t *builder, const ws_metric_t *metric, size_t id) {
  const ws_profile_t *profile = builder->profile;
  const ws_node_t *node = &profile->nodes.items[id];
  if (builder->table->grouping == WS_BY_THREAD) return node->thread;
  const ws_frame_t *frame = &profile->frames.items[node->frame];
  uint32_t function = frame->function;
  if (is_placed_at_start(builder->table, metric, frame) && builder->start_rows.count &&
      profile->functions.items[function].has_counts) {
    return builder->start_rows.items[function];
  }
  return ws_table_chain(builder->table, node->frame).rows[0];
}

static ws_status_t add_self_values(builder_t *builder) {
  const ws_profile_t *profile = builder->profile;
  ws_table_t *table = builder->table;
  size_t width = profile->metrics.count;
  WS_TRY(WS_RESIZE(&table->values, table->rows.count * width));
  for (size_t i = 0; i < width; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (metric != profile->metric && !ws_table_has_metric(profile, table->grouping, metric))
      continue;
    for (size_t node = 0; node < metric->values.count; node++) {
      uint64_t value = metric->values.items[node];
      if (value) table->values.items[row_of_node(builder, metric, node) * width + i] += value;
    }
  }
  for (size_t i = 0; i < table->rows.count; i++) {
    ws_row_t *row = &table->rows.items[i];
    row->values = &table->values.items[i * width];
    row->inclusive = row->self = row->values[profile->metric->id];
  }
  return WS_OK;
}

static ws_status_t add_inclusive_values(ws_table_t *table, const ws_walk_t *walk) {
  ws_tally_t *tallies = calloc(table->rows.count + 1, sizeof *tallies);
  if (!tallies) return ws_out_of_memory();
  for (ws_step_t step = {0}; ws_tour_next(&walk->tour, &step);) {
    ws_chain_t chain = ws_table_chain(table, step.frame);
    for (size_t level = 0; level < chain.count; level++) {
      ws_tally_step(&tallies[chain.rows[level]], &step);
    }
  }
  for (size_t row = 0; row < table->rows.count; row++) {
    table->rows.items[row].inclusive = tallies[row].value;
  }
  free(tallies);
  return WS_OK;
}

double ws_row_time_each(ws_timing_t timing, const ws_row_t *row) {
  if (!timing.metric || !row->values) return 0;
  return ws_time_each(timing, row->values[timing.metric->id],
                      row->group.line ? row->counts.count : row->counts.calls);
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
  if (!order) order = WS_COMPARE(a->group.thread, b->group.thread);
  return order ? order : WS_COMPARE(a->group.offset, b->group.offset);
}

static int compare_inclusive(const void *first, const void *second) {
  int order =
      WS_COMPARE(((const ws_row_t *)second)->inclusive, ((const ws_row_t *)first)->inclusive);
  return order ? order : ws_compare_rows(first, second);
}

bool ws_ranks_by_inclusive(const ws_profile_t *profile, ws_grouping_t grouping) {
  return grouping == WS_BY_LINE && profile->metric->knows_only_calls && !profile->own_files.count;
}

static ws_status_t sort_rows(const ws_profile_t *profile, ws_table_t *table,
                             const ws_key_set_t *groups) {
  uint32_t *ranks = calloc(table->rows.count + 1, sizeof *ranks);
  if (!ranks) return ws_out_of_memory();
  ws_sort_in_threads(
      table->rows.items, table->rows.count, sizeof(ws_row_t),
      ws_ranks_by_inclusive(profile, table->grouping) ? compare_inclusive : ws_compare_rows);
  for (uint32_t rank = 0; rank < table->rows.count; rank++) {
    ranks[ws_key_set_find(groups, &table->rows.items[rank].group, sizeof(ws_group_t))] = rank;
  }
  for (size_t i = 0; i < table->chains.count; i++) {
    table->chains.items[i] = ranks[table->chains.items[i]];
  }
  free(ranks);
  return WS_OK;
}

static ws_status_t build(builder_t *builder) {
  bool has_frames = builder->table->grouping != WS_BY_THREAD;
  WS_TRY(has_frames ? add_frames(builder) : add_threads(builder));
  if (has_frames && builder->profile->executions.method) WS_TRY(add_counts(builder));
  WS_TRY(add_self_values(builder));
  if (has_frames) WS_TRY(add_inclusive_values(builder->table, builder->walk));
  return sort_rows(builder->profile, builder->table, &builder->groups);
}

ws_status_t ws_table_make(const ws_walk_t *walk, ws_grouping_t grouping, ws_table_t *out_table) {
  *out_table = (ws_table_t){.grouping = grouping};
  builder_t builder = {walk, walk->profile, out_table,
                       .labeller = {.profile = walk->profile, .strings = &out_table->labels}};
  ws_status_t status = build(&builder);
  ws_key_set_release(&builder.groups);
  WS_RELEASE(&builder.start_rows);
  ws_labeller_release(&builder.labeller);
  ws_key_set_release(&builder.instances);
  return status;
}

void ws_table_release(ws_table_t *table) {
  WS_RELEASE(&table->rows);
  WS_RELEASE(&table->chains);
  WS_RELEASE(&table->chain_starts);
  WS_RELEASE(&table->values);
  ws_strings_release(&table->labels);
}
