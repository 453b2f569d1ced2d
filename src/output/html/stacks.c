// The stacks of a page, and what it knows of each metric.
#include "output/html/parts.h"
#include "output/text/header.h"

enum { MILLISECOND = 1000000, MOST_SLICES = 20000, MOST_MARKS = 500 };

typedef struct stacks_t {
  ws_html_t *html;
  ws_table_t lines;  // Empty unless the profile knows how often they ran.
  ws_places_t places;
  ws_key_set_t frame_keys;
  json_t *frames;
  json_t *metrics;
  ws_stack_tree_t tree;
} stacks_t;

static ws_status_t add_frame(void *view, const ws_metric_t *metric, uint32_t id, ws_keys_t *keys) {
  stacks_t *stacks = view;
  ws_frame_t frame = ws_known_frame(stacks->html->profile, metric, id);
  // The executions of instructions come with a function's code.
  if (ws_is_of_executions(stacks->html->profile, metric)) frame.offset = WS_NONE;
  uint32_t place, key;
  WS_TRY(ws_places_add(&stacks->places, frame.position, &place));
  const uint32_t fields[] = {frame.function, place, frame.offset, frame.body, frame.native_offset};
  size_t known = stacks->frame_keys.count;
  WS_TRY(ws_key_set_add(&stacks->frame_keys, fields, sizeof fields, &key));
  if (key < known) return WS_PUSH(keys, key);
  json_t *record = json_array();
  for (size_t i = 0; i < WS_COUNT_OF(fields); i++) ws_value_push(&record, ws_id_value(fields[i]));
  if (stacks->lines.rows.count && ws_has_line(frame.position)) {
    const ws_row_t *line = &stacks->lines.rows.items[ws_table_chain(&stacks->lines, id).rows[0]];
    if (line->counts.lines.total) ws_value_push(&record, ws_count_value(line->counts.count));
  }
  ws_value_push(&stacks->frames, record);
  return WS_PUSH(keys, key);
}

// What the text report prints, so that the two cannot disagree: facts, a blank line and cautions.
static json_t *header_value(const ws_walk_t *walk) {
  char *text = NULL;
  size_t size;
  ws_page_t page = {.stream = open_memstream(&text, &size)};
  if (!page.stream) return NULL;
  ws_print_totals(&page, walk->profile);
  ws_print_coverage_scope(&page, walk);
  ws_page_end_line(&page);
  ws_print_cautions(&page, walk);
  ws_status_t status = ws_page_close(&page, WS_OK);
  json_t *lines = fclose(page.stream) == 0 && !status ? json_string(text) : NULL;
  wasmscope_status_destroy(status);
  free(text);
  return lines;
}

static json_t *metric_value(const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  const ws_metric_t *metric = profile->metric, *time = ws_time_of_executions(profile);
  json_t *record = json_pack("{s:s, s:s, s:s?, s:i, s:i, s:b, s:b}", "name", metric->name, "unit",
                             metric->unit, "includes", metric->includes, "run", (int)metric->run,
                             "resolution", (int)metric->resolution, "hasStacks", metric->has_stacks,
                             "isComplete", metric->is_complete);
  if (ws_is_size(metric)) ws_value_set(&record, "notation", json_string("size"));
  ws_value_set(&record, "header", header_value(walk));
  ws_value_set(&record, "isOfExecutions", json_boolean(ws_is_of_executions(profile, metric)));
  ws_value_set(&record, "isOfFile", json_boolean(metric->is_of_file));
  ws_value_set(&record, "hasSelfByLine", json_boolean(ws_has_self_by_line(profile, metric)));
  ws_value_set(&record, "knowsOnlyCalls", json_boolean(metric->knows_only_calls));
  ws_value_set(&record, "saysOnlyWhatRan", json_boolean(ws_says_only_what_ran(profile)));
  ws_value_set(&record, "saysOnlyWhatIsCovered",
               json_boolean(ws_says_only_what_is_covered(profile)));
  ws_value_set(&record, "unitTime", ws_count_value(ws_unit_time(metric)));
  if (time) ws_value_set(&record, "timeMetric", json_string(time->name));
  ws_value_set(&record, "timeEach", json_real(ws_timing_of(profile).scale));
  return record;
}

static uint64_t end_of_timeline(const ws_profile_t *profile) {
  if (!ws_has_timeline(profile->metric)) return 0;
  uint64_t last = profile->timeline.items[profile->timeline.count - 1].time;
  return last > profile->run->wall_time ? last : profile->run->wall_time;
}

static uint64_t slice_of(const ws_profile_t *profile) {
  uint64_t slice = MILLISECOND;
  while (end_of_timeline(profile) / slice >= MOST_SLICES) slice *= 2;
  return slice;
}

// Where there are many, evenly chosen ones.
static json_t *marks_value(const ws_profile_t *profile) {
  json_t *list = json_array();
  size_t step = profile->marks.count / MOST_MARKS + 1;
  for (size_t i = 0; i < profile->marks.count; i += step) {
    const ws_mark_t *mark = &profile->marks.items[i];
    if (mark->method != profile->metric->method) continue;
    ws_value_push(&list, json_pack("[f, s]", (double)mark->time / MILLISECOND, mark->name));
  }
  return list;
}

static ws_status_t describe_metric(stacks_t *stacks, const ws_profile_t *profile) {
  ws_walk_t walk = {profile, .coverage = stacks->html->walk.coverage};
  ws_status_t status = ws_tour_make(&profile->nodes, &profile->metric->values, &walk.tour);
  json_t *record = status ? NULL : metric_value(&walk);
  ws_tour_release(&walk.tour);
  uint64_t slice = slice_of(profile);
  if (ws_has_timeline(profile->metric)) {
    ws_value_set(&record, "timeline",
                 json_pack("{s:o, s:o, s:o}", "marks", marks_value(profile), "sliceMilliseconds",
                           ws_count_value(slice / MILLISECOND), "sliceCount",
                           ws_count_value(end_of_timeline(profile) / slice + 1)));
  }
  ws_value_push(&stacks->metrics, record);
  return status;
}

// Each metric in turn is the chosen one of a shallow copy of the profile.
static ws_status_t add_metrics(stacks_t *stacks) {
  const ws_profile_t *profile = stacks->html->profile;
  ws_profile_t copy = *profile;
  if (profile->executions.has_blocks && ws_has_lines(profile)) {
    ws_profile_choose_metric(&copy,
                             &profile->metrics.items[profile->executions.instruction_metric]);
    ws_walk_t walk = {&copy, .coverage = stacks->html->walk.coverage};
    WS_TRY(ws_table_make(&walk, WS_BY_LINE, &stacks->lines));
  }
  for (size_t i = 0; i < profile->metrics.count; i++) {
    ws_profile_choose_metric(&copy, ws_nth_metric(profile, i));
    if (!ws_is_redundant(profile, copy.metric)) WS_TRY(describe_metric(stacks, &copy));
  }
  bool is_own = stacks->html->is_behind_switch;
  // The tree grows only after those tours are gone, since each is as large as the profile.
  for (size_t i = 0, number = 0; i < profile->metrics.count; i++) {
    ws_profile_choose_metric(&copy, ws_nth_metric(profile, i));
    if (ws_is_redundant(profile, copy.metric)) continue;
    stacks->tree.slice = slice_of(&copy);
    WS_TRY(ws_stack_tree_add(&stacks->tree, profile, copy.metric));
    WS_TRY(ws_write_samples_block(&stacks->html->blocks, is_own ? "own-samples" : "samples",
                                  number++, &stacks->tree));
  }
  return ws_write_nodes_block(&stacks->html->blocks, is_own ? "own-nodes" : "nodes", &stacks->tree);
}

ws_status_t ws_add_stacks(ws_html_t *html, json_t **inout_data) {
  stacks_t stacks = {html, .frames = json_array(), .metrics = json_array(),
                     .tree = {add_frame, &stacks, .by_thread = true}};
  ws_status_t status = add_metrics(&stacks);
  if (!status) status = ws_add_places(html, &stacks.places, false, inout_data);
  ws_value_set(inout_data, "metrics", stacks.metrics);
  ws_value_set(inout_data, "frames", stacks.frames);
  ws_table_release(&stacks.lines);
  ws_key_set_release(&stacks.places);
  ws_key_set_release(&stacks.frame_keys);
  ws_stack_tree_release(&stacks.tree);
  return status;
}
