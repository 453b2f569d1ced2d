// The data of a page that compares two profiles. Each function has one frame, with its own id.
#include "view/html/document.h"
#include "view/html/html.h"

static json_t *functions_of(const ws_html_diff_t *diff) {
  json_t *list = json_array();
  for (size_t i = 0; i < diff->function_count; i++) {
    const ws_html_function_t *function = &diff->functions[i];
    ws_value_push(&list, json_pack("{s:s, s:s*, s:b}", "name", function->name, "mark",
                                   function->mark, "isNoise", function->is_within_noise));
  }
  return list;
}

static json_t *frames_of(const ws_html_diff_t *diff) {
  json_t *list = json_array();
  for (size_t i = 0; i < diff->function_count; i++) {
    ws_value_push(&list, json_pack("[Iiii]", (json_int_t)i, -1, -1, -1));
  }
  return list;
}

static json_t *nodes_of(const ws_html_diff_t *diff) {
  json_t *list = json_array();
  for (size_t i = 0; i < diff->node_count; i++) {
    const ws_html_node_t *node = &diff->nodes[i];
    ws_value_push(&list,
                  json_pack("[oooo]", ws_id_value(node->parent), ws_id_value(node->function),
                            ws_count_value(node->new_value), ws_count_value(node->old_value)));
  }
  return list;
}

static json_t *lines_of(const ws_html_diff_t *diff) {
  json_t *list = json_array();
  for (size_t i = 0; i < diff->line_count; i++) {
    const ws_html_line_t *line = &diff->lines[i];
    ws_value_push(&list, json_pack("[sIooob]", line->file, (json_int_t)line->line,
                                   ws_id_value(line->function), ws_count_value(line->new_value),
                                   ws_count_value(line->old_value), line->is_within_noise));
  }
  return list;
}

static json_t *notes_of(const ws_html_diff_t *diff) {
  json_t *list = json_array();
  for (size_t i = 0; i < diff->note_count; i++) ws_value_push(&list, json_string(diff->notes[i]));
  return list;
}

ws_status_t ws_write_html_diff(const ws_html_diff_t *diff, FILE *stream) {
  json_t *data = json_pack("{s:s++, s:s, s:b, s:[], s:[], s:[], s:[]}", "title", diff->old_name,
                           " \u2192 ", diff->new_name, "unit", diff->unit, "hasStacks",
                           diff->has_stacks, "facts", "cautions", "files", "places");
  ws_value_set(&data, "notes", notes_of(diff));
  ws_value_set(&data, "functions", functions_of(diff));
  ws_value_set(&data, "frames", frames_of(diff));
  ws_value_set(&data, "nodes", nodes_of(diff));
  ws_value_set(&data, "changedLines", lines_of(diff));
  ws_writer_t blocks = {0};
  ws_status_t status = ws_write_block(&blocks, "profile", data);
  if (!status) status = ws_write_document(&blocks, stream);
  ws_writer_release(&blocks);
  return status;
}
