#include "output/json.h"

static void spoil(json_t **inout_value) {
  json_decref(*inout_value);
  *inout_value = NULL;
}

void ws_value_push(json_t **inout_array, json_t *value) {
  if (json_array_append_new(*inout_array, value) != 0) spoil(inout_array);
}

void ws_value_set(json_t **inout_object, const char *key, json_t *value) {
  if (json_object_set_new(*inout_object, key, value) != 0) spoil(inout_object);
}

void ws_value_join(json_t **inout_object, json_t *more) {
  if (json_object_update_new(*inout_object, more) != 0) spoil(inout_object);
}

json_t *ws_text_value(ws_writer_t *text) {
  const char *whole = ws_writer_text(text);
  json_t *value = text->failed ? NULL : json_string(whole);
  ws_writer_release(text);
  return value;
}

static ws_status_t put(FILE *stream, const char *before, json_t *value, size_t flags) {
  (void)fputs(before, stream);
  int result = json_dumpf(value, stream, JSON_ENCODE_ANY | flags);
  json_decref(value);
  return result == 0 || ferror(stream) ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_put_json(FILE *stream, const char *before, json_t *value) {
  return put(stream, before, value, JSON_COMPACT);
}

ws_status_t ws_put_spaced_json(FILE *stream, const char *before, json_t *value) {
  return put(stream, before, value, 0);
}
