#include "output/html/document.h"

#include <zlib.h>

#include "base/base64.h"
#include "output/html/assets.h"
#include "output/short_name.h"

json_t *ws_short_name_value(const char *name) {
  ws_writer_t text = {0};
  if (name) ws_write_short_name(&text, name);
  if (name && text.size < strlen(name)) return ws_text_value(&text);
  ws_writer_release(&text);
  return json_null();
}

// Releases `data`.
static ws_status_t write_data(ws_writer_t *blocks, const char *name, size_t number,
                              ws_writer_t *data) {
  uLongf size = compressBound(data->size);
  uint8_t *deflated = data->failed ? NULL : malloc(size);
  bool is_done = deflated && compress(deflated, &size, data->data, data->size) == Z_OK;
  // Chromium parses plain text much faster than that of a script.
  ws_write_format(blocks, "<div data-type=\"application/octet-stream\" id=\"%s-%zu\">", name,
                  number);
  if (is_done) ws_write_base64(blocks, (ws_bytes_t){deflated, size});
  ws_write_format(blocks, "</div>\n");
  free(deflated);
  ws_writer_release(data);
  return is_done ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_write_block(ws_writer_t *blocks, const char *name, size_t number, json_t *value) {
  char *text = json_dumps(value, JSON_COMPACT);
  json_decref(value);
  if (!text) return ws_out_of_memory();
  return write_data(blocks, name, number, &(ws_writer_t){(uint8_t *)text, .size = strlen(text)});
}

ws_status_t ws_write_samples_block(ws_writer_t *blocks, const char *name, size_t number,
                                   const ws_stack_tree_t *tree) {
  ws_writer_t numbers = {0};
  ws_stack_sample_t last = {0};
  for (size_t i = 0; i < tree->samples.count; last = tree->samples.items[i++]) {
    const ws_stack_sample_t *sample = &tree->samples.items[i];
    ws_write_sleb(&numbers, sample->thread);
    ws_write_sleb(&numbers, (int64_t)(sample->time - last.time));
    ws_write_sleb(&numbers, (int64_t)sample->node - last.node);
    ws_write_sleb(&numbers, (int64_t)(sample->value >> 32));
    ws_write_sleb(&numbers, (uint32_t)sample->value);
  }
  return write_data(blocks, name, number, &numbers);
}

ws_status_t ws_write_nodes_block(ws_writer_t *blocks, const char *name,
                                 const ws_stack_tree_t *tree) {
  ws_writer_t numbers = {0};
  for (uint32_t id = 0; id < tree->nodes.count; id++) {
    const ws_node_t *node = &tree->nodes.items[id];
    ws_write_sleb(&numbers, node->parent == WS_NONE ? 0 : id - node->parent);
    ws_write_sleb(&numbers, (int64_t)node->frame - (id ? node[-1].frame : 0));
  }
  return write_data(blocks, name, 0, &numbers);
}

static void write_head(ws_writer_t *head) {
  ws_write_format(head,
                  "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "base-uri 'none'; form-action 'none'; img-src data:; "
                  "require-trusted-types-for 'script'; script-src 'sha256-");
  ws_write_base64(head, ws_asset_script_hash);
  ws_write_format(head, "'; style-src 'sha256-");
  ws_write_base64(head, ws_asset_style_hash);
  ws_write_format(head, "'\">\n<style>%.*s</style>\n%.*s", WS_BYTES_ARGUMENTS(ws_asset_style),
                  WS_BYTES_ARGUMENTS(ws_asset_body));
}

ws_status_t ws_write_document(const ws_writer_t *blocks, FILE *stream) {
  ws_writer_t head = {0};
  write_head(&head);
  ws_status_t status = ws_status_first(ws_writer_status(&head), ws_writer_status(blocks));
  if (!status) {
    (void)fwrite(head.data, 1, head.size, stream);
    // Hidden together, since a browser would work out the style of each.
    (void)fputs("<div hidden>\n", stream);
    (void)fwrite(blocks->data, 1, blocks->size, stream);
    (void)fprintf(stream, "</div>\n<script type=\"module\">%.*s</script>\n",
                  WS_BYTES_ARGUMENTS(ws_asset_script));
  }
  ws_writer_release(&head);
  return status;
}
