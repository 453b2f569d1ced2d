#include "interop/v8/trace.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static bool extend(json_t *thread, const char *key, const json_t *piece) {
  json_t *items = json_object_get(piece, key);
  return !json_is_array(items) || json_array_extend(json_object_get(thread, key), items) == 0;
}

static ws_status_t add_event(const json_t *event, json_t *threads) {
  const char *name = text_of(event, "name");
  if (strcmp(name, "Profile") != 0 && strcmp(name, "ProfileChunk") != 0) return WS_OK;
  char key[128];
  snprintf(key, sizeof key, "%" JSON_INTEGER_FORMAT " %.64s",
           json_integer_value(json_object_get(event, "pid")), text_of(event, "id"));
  json_t *thread = json_object_get(threads, key);
  if (!thread) {
    thread = json_pack("{s[]s[]s[]}", "nodes", "samples", "timeDeltas");
    if (json_object_set_new_nocheck(threads, key, thread) != 0) return ws_out_of_memory();
  }
  const json_t *data = json_object_get(json_object_get(event, "args"), "data");
  const json_t *piece = json_object_get(data, "cpuProfile");
  json_t *start = json_object_get(data, "startTime");
  bool added = (!start || json_object_set(thread, "startTime", start) == 0) &&
               extend(thread, "nodes", piece) && extend(thread, "samples", piece) &&
               extend(thread, "timeDeltas", data);
  return added ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_v8_threads_of_trace(const json_t *events, json_t *inout_threads) {
  for (size_t i = 0; i < json_array_size(events); i++) {
    WS_TRY(add_event(json_array_get(events, i), inout_threads));
  }
  if (json_object_size(inout_threads)) return WS_OK;
  return ws_error(
      "the trace has no samples of V8's profiler; record it with JavaScript samples on");
}
