// The data of the page that compares two profiles, as web/model/data.js reads it: one tree of
// both profiles' stacks, whose frames are functions.
#include "analysis/diff/edits.h"
#include "output/diff/words.h"
#include "output/html/document.h"

typedef struct page_data_t {
  const ws_diff_t *diff;
  ws_key_set_t functions;  // Of ids of changes.
  ws_stack_tree_t tree;
  int side;  // The one that is being added.
  ws_writer_t blocks;
  ws_edits_t edits;
  ws_key_set_t edited_lines;  // Side, file and line.
  WS_VECTOR(uint32_t) edit_of_line;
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

static json_t *edited_line_value(const ws_diff_t *diff, const ws_edit_t *edit, int side) {
  if (!edit->lines[side]) return json_null();
  const char *file = ws_short_file(&diff->sides[side].names, edit->files[side]);
  return json_pack("{s:o, s:s*}", "place", json_sprintf("%s:%" PRIu32, file, edit->lines[side]),
                   "text", diff->hides_sources ? NULL : edit->texts[side]);
}

static ws_status_t add_edits(page_data_t *data, json_t **inout_page) {
  WS_TRY(ws_find_edits(data->diff, &data->edits));
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < data->edits.count && !status; i++) {
    const ws_edit_t *edit = &data->edits.items[i];
    for (int side = 0; side < WS_SIDE_COUNT && !status; side++) {
      const uintptr_t key[] = {(uintptr_t)side, (uintptr_t)edit->files[side], edit->lines[side]};
      uint32_t id;
      status = ws_key_set_add(&data->edited_lines, key, sizeof key, &id);
      if (!status && id == data->edit_of_line.count)
        status = WS_PUSH(&data->edit_of_line, (uint32_t)i);
    }
    ws_value_push(&list, json_pack("[oo]", edited_line_value(data->diff, edit, WS_OLD),
                                   edited_line_value(data->diff, edit, WS_NEW)));
  }
  ws_value_set(inout_page, "edits", list);
  return status;
}

static json_t *line_value(const page_data_t *data, const ws_change_t *change, uint32_t function) {
  int side = ws_change_side(change);
  const ws_group_t *group = &change->rows[side]->group;
  ws_writer_t place = {0};
  ws_write_change_place(&place, data->diff, change);
  json_t *record =
      json_pack("{s:o, s:o, s:o, s:s*, s:s*, s:o, s:o, s:[]}", "fn", ws_id_value(function), "shown",
                function_value(*change), "place", ws_text_value(&place), "path", group->file,
                "statement", change->source, "self", ws_count_value(change->values[WS_NEW]),
                "oldSelf", ws_count_value(change->values[WS_OLD]), "hosts");
  const uintptr_t key[] = {(uintptr_t)side, (uintptr_t)group->file, group->line};
  uint32_t id = group->file ? ws_key_set_find(&data->edited_lines, key, sizeof key) : WS_NONE;
  if (id == WS_NONE) return record;
  ws_value_set(&record, "edit", json_pack("[Ii]", (json_int_t)data->edit_of_line.items[id], side));
  return record;
}

// Gives each line the functions that it was compiled into. `ranks` is by change, from 1.
static ws_status_t add_hosts(page_data_t *data, int side, const uint32_t *ranks,
                             ws_key_set_t *known, json_t *list) {
  const ws_comparison_t *lines = &data->diff->lines;
  const ws_profile_t *profile = data->diff->sides[side].profile;
  for (size_t node = 0; node < profile->metric->values.count; node++) {
    if (!ws_node_value(profile->metric, node)) continue;
    uint32_t frame = profile->nodes.items[node].frame;
    uint32_t row = ws_table_chain(&lines->tables[side], frame).rows[0];
    uint32_t key[] = {ranks[lines->change_of_row[side].items[row]], 0}, id;
    if (!key[0]) continue;
    WS_TRY(add_function(data, side, profile->frames.items[frame].function, &key[1]));
    size_t count = known->count;
    WS_TRY(ws_key_set_add(known, key, sizeof key, &id));
    json_t *hosts = json_object_get(json_array_get(list, key[0] - 1), "hosts");
    if (id == count && json_array_append_new(hosts, ws_id_value(key[1]))) return ws_out_of_memory();
  }
  return WS_OK;
}

static ws_status_t add_lines(page_data_t *data, json_t **inout_page) {
  const ws_comparison_t *lines = &data->diff->lines;
  uint32_t *ranks = calloc(lines->changes.count + 1, sizeof *ranks);
  if (!ranks) return ws_out_of_memory();
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; i < lines->ranked.count && !status; i++) {
    const ws_change_t *change = lines->ranked.items[i];
    int side = ws_change_side(change);
    uint32_t function = 0;
    status = add_function(data, side, change->rows[side]->function, &function);
    ws_value_push(&list, line_value(data, change, function));
    ranks[change - lines->changes.items] = i + 1;
  }
  ws_key_set_t known = {0};
  for (int side = 0; side < WS_SIDE_COUNT && lines->ranked.count && !status; side++)
    status = add_hosts(data, side, ranks, &known, list);
  ws_key_set_release(&known);
  free(ranks);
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
  const char *notation = diff->is_time ? "time" : NULL;
  ws_value_set(inout_page, "metrics",
               json_pack("[{s:s, s:s, s:s*, s:b, s:o}]", "name", diff->unit, "unit", diff->unit,
                         "notation", diff->is_bytes ? "size" : notation, "hasStacks",
                         !data->tree.is_flat, "header", header));
  ws_value_set(inout_page, "withoutSources", json_boolean(diff->hides_sources));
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
  ws_status_t status = add_edits(data, &page);
  if (!status) status = add_lines(data, &page);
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
  WS_RELEASE(&data.edits);
  WS_RELEASE(&data.edit_of_line);
  ws_key_set_release(&data.edited_lines);
  return status;
}
