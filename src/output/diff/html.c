// The data of the page that compares two profiles, as web/data.js reads it: one tree of both
// profiles' stacks, whose frames are functions.
#include "output/diff/words.h"
#include "output/html/document.h"

typedef struct page_data_t {
  const ws_diff_t *diff;
  ws_key_set_t functions;  // Of ids of changes.
  ws_stack_tree_t tree;
  int side;  // The one that is being added.
  ws_writer_t blocks;
} page_data_t;

static ws_status_t add_function(page_data_t *data, int side, uint32_t function, uint32_t *out_id) {
  uint32_t change = data->diff->sides[side].change_of_function.items[function];
  return ws_key_set_add(&data->functions, &change, sizeof change, out_id);
}

static ws_status_t add_frame(void *view, const ws_metric_t *metric __attribute__((unused)),
                             uint32_t frame, ws_keys_t *keys) {
  page_data_t *data = view;
  uint32_t function = data->diff->sides[data->side].profile->frames.items[frame].function;
  WS_TRY(add_function(data, data->side, function, &function));
  return WS_PUSH(keys, function);
}

static json_t *function_value(ws_change_t change) {
  change.is_within_noise = false;  // The page has its own way to say so.
  return json_pack("{s:s, s:o, s:s*, s:s}", "name", change.name, "shortName",
                   ws_short_name_value(change.name), "mark", change.mark, "remarks",
                   ws_change_remarks(&change).text);
}

static ws_status_t add_lines(page_data_t *data, json_t **inout_page) {
  const ws_comparison_t *lines = &data->diff->lines;
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < lines->ranked.count && !status; i++) {
    const ws_change_t *change = lines->ranked.items[i];
    const ws_row_t *row = change->rows[ws_change_side(change)];
    uint32_t function = 0;
    status = add_function(data, ws_change_side(change), row->function, &function);
    ws_writer_t place = {0};
    ws_write_change_place(&place, data->diff, change);
    ws_value_push(&list, json_pack("{s:o, s:o, s:o, s:s*, s:s*, s:o, s:o}", "fn",
                                   ws_id_value(function), "shown", function_value(*change), "place",
                                   ws_text_value(&place), "path", row->group.file, "statement",
                                   change->source, "self", ws_count_value(change->values[WS_NEW]),
                                   "oldSelf", ws_count_value(change->values[WS_OLD])));
  }
  ws_value_set(inout_page, "changedLines", list);
  return status;
}

static void add_header(const page_data_t *data, const ws_diff_options_t *options,
                       json_t **inout_page) {
  const ws_diff_t *diff = data->diff;
  json_t *notes = json_array();
  bool exceeds = options->has_gate && ws_diff_exceeds(diff, options->fail_above);
  char verdict[64];
  (void)snprintf(verdict, sizeof verdict, "The change is %s the %g%% allowed.",
                 exceeds ? "more than" : "within", options->fail_above);
  if (options->has_gate && !exceeds) ws_value_push(&notes, json_string(verdict));
  if (diff->is_sampled) ws_value_push(&notes, json_string(ws_noise_explanation));
  for (size_t i = 0; i < diff->notes.count; i++) {
    ws_value_push(&notes, json_string(diff->notes.items[i]));
  }
  json_t *header =
      json_sprintf("%s \u2192 %s%s\n\n%s", ws_change_figure(diff, &diff->total, WS_DIFF_OLD).text,
                   ws_change_figure(diff, &diff->total, WS_DIFF_NEW).text,
                   ws_diff_unit_figure(diff).text, exceeds ? verdict : "");
  ws_value_set(inout_page, "metrics",
               json_pack("[{s:s, s:s, s:b, s:o}]", "name", diff->unit, "unit", diff->unit,
                         "hasStacks", !data->tree.is_flat, "header", header));
  ws_value_set(inout_page, "notes", notes);
  ws_value_set(inout_page, "scales",
               json_pack("[oo]", ws_count_value(diff->sides[WS_OLD].scale),
                         ws_count_value(diff->sides[WS_NEW].scale)));
  if (diff->is_sampled)
    ws_value_set(inout_page, "noiseErrors", json_integer(WS_NOISE_STANDARD_ERRORS));
}

static ws_status_t write_data(page_data_t *data, const ws_diff_options_t *options) {
  const ws_diff_t *diff = data->diff;
  for (; data->side < WS_SIDE_COUNT; data->side++) {
    const ws_profile_t *profile = diff->sides[data->side].profile;
    WS_TRY(ws_stack_tree_add(&data->tree, profile, profile->metric));
    WS_TRY(ws_write_samples_block(&data->blocks, "samples", (size_t)data->side, &data->tree));
  }
  WS_TRY(ws_write_nodes_block(&data->blocks, "nodes", &data->tree));
  json_t *page = json_pack("{s:s++, s:[], s:[], s:[]}", "title", diff->sides[WS_OLD].path,
                           " \u2192 ", diff->sides[WS_NEW].path, "files", "places", "threads");
  add_header(data, options, &page);
  ws_status_t status = add_lines(data, &page);
  json_t *functions = json_array();
  for (size_t i = 0; i < data->functions.count; i++) {
    uint32_t change = ((const uint32_t *)data->functions.keys)[i];
    ws_value_push(&functions, function_value(diff->functions.changes.items[change]));
  }
  ws_value_set(&page, "functions", functions);
  return ws_status_first(status, ws_write_block(&data->blocks, "profile", 0, page));
}

ws_status_t ws_diff_html(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream) {
  bool has_stacks = diff->sides[WS_OLD].profile->metric->has_stacks &&
                    diff->sides[WS_NEW].profile->metric->has_stacks;
  page_data_t data = {diff, .tree = {add_frame, &data, .is_flat = !has_stacks}};
  ws_status_t status = write_data(&data, options);
  if (!status) status = ws_write_document(&data.blocks, stream);
  ws_writer_release(&data.blocks);
  ws_key_set_release(&data.functions);
  ws_stack_tree_release(&data.tree);
  return status;
}
