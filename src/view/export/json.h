// For JSON that is too large to hold: its frame and numbers are printed, and the rest goes here.
#ifndef WS_VIEW_EXPORT_JSON_H
#define WS_VIEW_EXPORT_JSON_H

#include <jansson.h>

#include "base/status.h"

// Prints `before`, then the value, which it consumes, and which is NULL where memory ran out.
static inline WS_MUST_USE ws_status_t ws_put_json(FILE *stream, const char *before, json_t *value) {
  (void)fputs(before, stream);
  int result = json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_COMPACT);
  json_decref(value);
  return result == 0 || ferror(stream) ? WS_OK : ws_out_of_memory();
}

#endif
