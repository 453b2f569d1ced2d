// JSON values as web/data.js reads them. NULL stands for a failed allocation, and spreads to
// whatever it is put in, so only the outermost value needs a check.
#ifndef WS_VIEW_HTML_VALUES_H
#define WS_VIEW_HTML_VALUES_H

#include <inttypes.h>
#include <jansson.h>

#include "base/bytes.h"

// Both consume the value.
static inline void ws_value_push(json_t **inout_array, json_t *value) {
  if (json_array_append_new(*inout_array, value) == 0) return;
  json_decref(*inout_array);
  *inout_array = NULL;
}

static inline void ws_value_set(json_t **inout_object, const char *key, json_t *value) {
  if (json_object_set_new(*inout_object, key, value) == 0) return;
  json_decref(*inout_object);
  *inout_object = NULL;
}

// A string where JavaScript's numbers would round it.
static inline json_t *ws_count_value(uint64_t count) {
  return count >> 53 ? json_sprintf("%" PRIu64, count) : json_integer((json_int_t)count);
}

// -1 for WS_NONE.
static inline json_t *ws_id_value(uint32_t id) {
  return json_integer(id == WS_NONE ? -1 : (json_int_t)id);
}

#endif
