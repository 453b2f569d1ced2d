#include "output/html/document.h"

#include <stdlib.h>
#include <zlib.h>

#include "output/html/assets.h"

static void write_base64(ws_writer_t *writer, ws_bytes_t bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes.size; at += 3) {
    size_t left = bytes.size - at;
    uint32_t group = 0;
    for (size_t i = 0; i < 3; i++) group = group << 8 | (i < left ? bytes.data[at + i] : 0);
    for (size_t i = 0; i < 4; i++) {
      ws_write_byte(writer, (uint8_t)(i <= left ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
  }
}

static ws_status_t write_deflated(ws_writer_t *writer, ws_bytes_t bytes) {
  uLongf size = compressBound(bytes.size);
  uint8_t *deflated = malloc(size);
  bool is_done = deflated && compress(deflated, &size, bytes.data, bytes.size) == Z_OK;
  if (is_done) write_base64(writer, (ws_bytes_t){deflated, size});
  free(deflated);
  return is_done ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_write_block(ws_writer_t *blocks, const char *id, json_t *value) {
  char *text = json_dumps(value, JSON_COMPACT);
  json_decref(value);
  if (!text) return ws_out_of_memory();
  ws_write_format(blocks, "<script type=\"application/octet-stream\" id=\"%s\">", id);
  ws_status_t status = write_deflated(blocks, ws_bytes_of(text));
  ws_write_format(blocks, "</script>\n");
  free(text);
  return status;
}

static void write_head(ws_writer_t *head) {
  ws_write_format(head,
                  "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "base-uri 'none'; form-action 'none'; img-src data:; "
                  "require-trusted-types-for 'script'; script-src 'sha256-");
  write_base64(head, ws_asset_script_hash);
  ws_write_format(head, "'; style-src 'sha256-");
  write_base64(head, ws_asset_style_hash);
  ws_write_format(head, "'\">\n<style>%.*s</style>\n%.*s", WS_BYTES_ARGUMENTS(ws_asset_style),
                  WS_BYTES_ARGUMENTS(ws_asset_body));
}

ws_status_t ws_write_document(const ws_writer_t *blocks, FILE *stream) {
  ws_writer_t head = {0};
  write_head(&head);
  ws_status_t status = ws_status_first(ws_writer_status(&head), ws_writer_status(blocks));
  if (!status) {
    (void)fwrite(head.data, 1, head.size, stream);
    (void)fwrite(blocks->data, 1, blocks->size, stream);
    (void)fprintf(stream, "<script type=\"module\">%.*s</script>\n",
                  WS_BYTES_ARGUMENTS(ws_asset_script));
  }
  ws_writer_release(&head);
  return status;
}
