// The data of the page that compares two profiles, as web/data.js reads it: one tree of both
// profiles' stacks, in which each function has one frame, with its own id.
#include "output/diff/words.h"
#include "output/html/document.h"
#include "output/html/places.h"

typedef struct merged_stack_t {
  uint32_t parent;
  uint32_t function;
} merged_stack_t;

typedef struct values_t {
  uint64_t of[WS_SIDE_COUNT];
} values_t;

typedef struct page_data_t {
  const ws_diff_t *diff;
  bool has_stacks;
  ws_key_set_t functions;  // Of ids of changes.
  ws_key_set_t stacks;
  WS_VECTOR(values_t) values;  // By stack.
  WS_VECTOR(uint32_t) merged;  // By node of the side at hand.
} page_data_t;

static ws_status_t add_function(page_data_t *data, int side, uint32_t function, uint32_t *out_id) {
  uint32_t change = data->diff->sides[side].change_of_function.items[function];
  return ws_key_set_add(&data->functions, &change, sizeof change, out_id);
}

static ws_status_t add_stacks(page_data_t *data, int side) {
  const ws_side_t *own = &data->diff->sides[side];
  const ws_profile_t *profile = own->profile;
  WS_TRY(WS_RESIZE(&data->merged, profile->nodes.count));
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    merged_stack_t stack = {.parent = WS_NONE};
    if (data->has_stacks && node->parent != WS_NONE)
      stack.parent = data->merged.items[node->parent];
    WS_TRY(add_function(data, side, profile->frames.items[node->frame].function, &stack.function));
    uint32_t *merged = &data->merged.items[id];
    WS_TRY(ws_key_set_add(&data->stacks, &stack, sizeof stack, merged));
    if (*merged == data->values.count) WS_TRY(WS_PUSH(&data->values, (values_t){0}));
    data->values.items[*merged].of[side] += ws_node_value(profile->metric, id) * own->scale;
  }
  return WS_OK;
}

static json_t *nodes_value(const page_data_t *data) {
  json_t *list = json_array();
  for (size_t i = 0; i < data->values.count; i++) {
    const merged_stack_t *stack = (const merged_stack_t *)data->stacks.keys + i;
    const uint64_t *values = data->values.items[i].of;
    ws_value_push(&list,
                  json_pack("[oooo]", ws_id_value(stack->parent), ws_id_value(stack->function),
                            ws_count_value(values[WS_NEW]), ws_count_value(values[WS_OLD])));
  }
  return list;
}

static json_t *routine_value(ws_change_t change) {
  change.is_within_noise = false;  // The page has its own way to say so.
  ws_remarks_t remarks = ws_change_remarks(&change);
  json_t *record = json_pack("{s:s, s:o, s:s*}", "name", change.name, "brief",
                             ws_short_name_value(change.name), "mark", change.mark);
  if (!*remarks.text) return record;
  ws_value_set(&record, "mark",
               json_sprintf("%s%s(%s)", change.mark ? change.mark : "", change.mark ? " " : "",
                            remarks.text));
  return record;
}

static void add_functions(const page_data_t *data, json_t **inout_page) {
  json_t *functions = json_array(), *frames = json_array();
  for (size_t i = 0; i < data->functions.count; i++) {
    uint32_t change = ((const uint32_t *)data->functions.keys)[i];
    ws_value_push(&functions, routine_value(data->diff->functions.changes.items[change]));
    ws_value_push(&frames, json_pack("[Iiii]", (json_int_t)i, -1, -1, -1));
  }
  ws_value_set(inout_page, "functions", functions);
  ws_value_set(inout_page, "frames", frames);
}

static ws_status_t add_lines(page_data_t *data, json_t **inout_page) {
  const ws_comparison_t *lines = &data->diff->lines;
  json_t *list = json_array();
  ws_writer_t place = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < lines->ranked.count && !status; i++) {
    const ws_change_t *change = lines->ranked.items[i];
    const ws_row_t *row = change->rows[ws_change_side(change)];
    uint32_t function = 0;
    status = add_function(data, ws_change_side(change), row->function, &function);
    place.size = 0;
    ws_write_change_place(&place, data->diff, change);
    ws_value_push(
        &list,
        json_pack("{s:o, s:o, s:s, s:s*, s:s*, s:o, s:o}", "fn", ws_id_value(function), "routine",
                  routine_value(*change), "place", ws_writer_text(&place), "path", row->group.file,
                  "statement", change->source, "self", ws_count_value(change->values[WS_NEW]),
                  "oldSelf", ws_count_value(change->values[WS_OLD])));
  }
  ws_value_set(inout_page, "changedLines", list);
  status = ws_status_first(status, ws_writer_status(&place));
  ws_writer_release(&place);
  return status;
}

static void add_header(const ws_diff_t *diff, const ws_diff_options_t *options,
                       json_t **inout_page) {
  json_t *facts = json_array(), *cautions = json_array(), *notes = json_array();
  ws_value_push(
      &facts, json_sprintf("%s \u2192 %s%s", ws_change_figure(diff, &diff->total, WS_DIFF_OLD).text,
                           ws_change_figure(diff, &diff->total, WS_DIFF_NEW).text,
                           ws_diff_unit_figure(diff).text));
  if (options->has_gate) {
    bool exceeds = ws_diff_exceeds(diff, options->fail_above);
    ws_value_push(exceeds ? &cautions : &notes,
                  json_sprintf("The change is %s the %g%% allowed.",
                               exceeds ? "more than" : "within", options->fail_above));
  }
  if (diff->is_sampled) ws_value_push(&notes, json_string(ws_noise_explanation));
  for (size_t i = 0; i < diff->notes.count; i++) {
    ws_value_push(&notes, json_string(diff->notes.items[i]));
  }
  ws_value_set(inout_page, "facts", facts);
  ws_value_set(inout_page, "cautions", cautions);
  ws_value_set(inout_page, "notes", notes);
  if (!diff->is_sampled) return;
  ws_value_set(inout_page, "noise",
               json_pack("{s:i, s:o, s:o}", "errors", WS_NOISE_STANDARD_ERRORS, "oldSample",
                         ws_count_value(diff->sides[WS_OLD].scale), "newSample",
                         ws_count_value(diff->sides[WS_NEW].scale)));
}

static ws_status_t write_data(page_data_t *data, const ws_diff_options_t *options,
                              ws_writer_t *blocks) {
  const ws_diff_t *diff = data->diff;
  for (int side = 0; side < WS_SIDE_COUNT; side++) WS_TRY(add_stacks(data, side));
  json_t *page = json_pack("{s:s++, s:s, s:b, s:[], s:[]}", "title", diff->sides[WS_OLD].path,
                           " \u2192 ", diff->sides[WS_NEW].path, "unit", diff->unit, "hasStacks",
                           data->has_stacks, "files", "places");
  add_header(diff, options, &page);
  ws_status_t status = add_lines(data, &page);
  add_functions(data, &page);
  ws_value_set(&page, "nodes", nodes_value(data));
  return ws_status_first(status, ws_write_block(blocks, "profile", page));
}

ws_status_t ws_diff_html(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream) {
  page_data_t data = {diff, .has_stacks = diff->sides[WS_OLD].profile->metric->has_stacks &&
                                          diff->sides[WS_NEW].profile->metric->has_stacks};
  ws_writer_t blocks = {0};
  ws_status_t status = write_data(&data, options, &blocks);
  if (!status) status = ws_write_document(&blocks, stream);
  ws_writer_release(&blocks);
  ws_key_set_release(&data.functions);
  ws_key_set_release(&data.stacks);
  WS_RELEASE(&data.values);
  WS_RELEASE(&data.merged);
  return status;
}
