// Numbers as web/data.js reads them.
#ifndef WS_OUTPUT_HTML_VALUES_H
#define WS_OUTPUT_HTML_VALUES_H

#include <inttypes.h>

#include "base/bytes.h"
#include "output/json.h"

// A string where JavaScript's numbers would round it.
static inline json_t *ws_count_value(uint64_t count) {
  return count >> 53 ? json_sprintf("%" PRIu64, count) : json_integer((json_int_t)count);
}

// -1 for WS_NONE.
static inline json_t *ws_id_value(uint32_t id) {
  return json_integer(id == WS_NONE ? -1 : (json_int_t)id);
}

#endif
