// Building and printing JSON. NULL stands for a failed allocation, and spreads to whatever it is
// put in, so only the outermost value needs a check. Each of these consumes the value that it is
// given.
#ifndef WS_OUTPUT_JSON_H
#define WS_OUTPUT_JSON_H

#include <jansson.h>

#include "base/writer.h"

void ws_value_push(json_t **inout_array, json_t *value);
void ws_value_set(json_t **inout_object, const char *key, json_t *value);
// Adds the members of `more`.
void ws_value_join(json_t **inout_object, json_t *more);

// A string of what was written. Releases the writer.
json_t *ws_text_value(ws_writer_t *text);

// For JSON that is too large to hold, whose frame and numbers are printed: prints `before`, then
// the value. A failed write is left in the stream's error state.
WS_MUST_USE ws_status_t ws_put_json(FILE *stream, const char *before, json_t *value);
// The same, with a space after each comma and colon.
WS_MUST_USE ws_status_t ws_put_spaced_json(FILE *stream, const char *before, json_t *value);

#endif
