// Gives the differential page its functions and lines, and one tree of both profiles' stacks.
#include "view/html/html.h"

#include "view/diff/words.h"

typedef struct page_data_t {
  const ws_diff_t *diff;
  ws_arena_t marks;
  WS_VECTOR(uint32_t) function_of_change;  // Plus one; 0 until it is needed.
  WS_VECTOR(ws_html_function_t) functions;
  ws_key_set_t node_keys;
  WS_VECTOR(ws_html_node_t) nodes;
  WS_VECTOR(uint32_t) merged;  // By node of the side at hand.
  WS_VECTOR(ws_html_line_t) lines;
  WS_VECTOR(const char *) notes;
} page_data_t;

static ws_status_t add_function(page_data_t *data, int side, uint32_t function, uint32_t *out_id) {
  uint32_t id = data->diff->sides[side].change_of_function.items[function];
  uint32_t *known = &data->function_of_change.items[id];
  if (!*known) {
    ws_change_t change = data->diff->functions.changes.items[id];
    ws_html_function_t item = {change.name, change.mark, change.is_within_noise};
    change.is_within_noise = false;  // The page has its own way to say so.
    ws_remarks_t remarks = ws_change_remarks(&change);
    if (*remarks.text) {
      item.mark = ws_arena_format(&data->marks, "%s%s(%s)", item.mark ? item.mark : "",
                                  item.mark ? " " : "", remarks.text);
      if (!item.mark) return ws_out_of_memory();
    }
    WS_TRY(WS_PUSH(&data->functions, item));
    *known = (uint32_t)data->functions.count;
  }
  *out_id = *known - 1;
  return WS_OK;
}

static ws_status_t add_nodes(page_data_t *data, int side, bool has_stacks) {
  const ws_side_t *own = &data->diff->sides[side];
  const ws_profile_t *profile = own->profile;
  WS_TRY(WS_RESIZE(&data->merged, profile->nodes.count));
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    uint32_t key[2] = {WS_NONE};
    if (has_stacks && node->parent != WS_NONE) key[0] = data->merged.items[node->parent];
    WS_TRY(add_function(data, side, profile->frames.items[node->frame].function, &key[1]));
    uint32_t *merged = &data->merged.items[id];
    WS_TRY(ws_key_set_add(&data->node_keys, key, sizeof key, merged));
    if (*merged == data->nodes.count) {
      WS_TRY(WS_PUSH(&data->nodes, (ws_html_node_t){.parent = key[0], .function = key[1]}));
    }
    ws_html_node_t *sum = &data->nodes.items[*merged];
    *(side == WS_OLD ? &sum->old_value : &sum->new_value) += node->value * own->scale;
  }
  return WS_OK;
}

static ws_status_t add_lines(page_data_t *data) {
  const ws_comparison_t *lines = &data->diff->lines;
  for (size_t i = 0; i < lines->ranked.count; i++) {
    const ws_change_t *change = lines->ranked.items[i];
    int side = ws_change_side(change);
    const ws_row_t *row = change->rows[side];
    if (!row->group.file) continue;
    uint32_t function;
    WS_TRY(add_function(data, side, row->function, &function));
    WS_TRY(WS_PUSH(&data->lines, (ws_html_line_t){row->group.file, row->group.line, function,
                                                  change->values[WS_OLD], change->values[WS_NEW],
                                                  change->is_within_noise}));
  }
  return WS_OK;
}

static ws_status_t write_page(page_data_t *data, FILE *stream) {
  const ws_diff_t *diff = data->diff;
  bool has_stacks =
      diff->sides[WS_OLD].profile->has_stacks && diff->sides[WS_NEW].profile->has_stacks;
  WS_TRY(WS_RESIZE(&data->function_of_change, diff->functions.changes.count));
  for (int side = 0; side < WS_SIDE_COUNT; side++) WS_TRY(add_nodes(data, side, has_stacks));
  WS_TRY(add_lines(data));
  if (diff->is_sampled) WS_TRY(WS_PUSH(&data->notes, ws_noise_explanation));
  for (size_t i = 0; i < diff->notes.count; i++)
    WS_TRY(WS_PUSH(&data->notes, diff->notes.items[i]));
  ws_html_diff_t page = {
      .old_name = diff->sides[WS_OLD].path,
      .new_name = diff->sides[WS_NEW].path,
      .unit = diff->unit,
      .has_stacks = has_stacks,
      .notes = data->notes.items,
      .note_count = data->notes.count,
      .functions = data->functions.items,
      .function_count = data->functions.count,
      .nodes = data->nodes.items,
      .node_count = data->nodes.count,
      .lines = data->lines.items,
      .line_count = data->lines.count,
  };
  return ws_write_html_diff(&page, stream);
}

ws_status_t ws_diff_html(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream) {
  (void)options;
  page_data_t data = {.diff = diff};
  ws_status_t status = write_page(&data, stream);
  ws_arena_release(&data.marks);
  WS_RELEASE(&data.function_of_change);
  WS_RELEASE(&data.functions);
  ws_key_set_release(&data.node_keys);
  WS_RELEASE(&data.nodes);
  WS_RELEASE(&data.merged);
  WS_RELEASE(&data.lines);
  WS_RELEASE(&data.notes);
  return status;
}
