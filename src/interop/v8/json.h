// JSON as V8 and Chrome write it. A trace can be a gigabyte of events that say nothing of wasm,
// with numbers and strings that Jansson refuses. So lists are only taken apart here, without
// allocating or looking into their items, and Jansson gets the items that are wanted.
#ifndef WS_INTEROP_V8_JSON_H
#define WS_INTEROP_V8_JSON_H

#include <jansson.h>

#include "base/reader.h"

// The text of one value. Zeroed, it is a member that is absent.
typedef struct ws_json_text_t {
  ws_bytes_t bytes;
  size_t offset;  // In the file.
} ws_json_text_t;

// The members of an object, or the elements of an array. Any other value has none.
typedef struct ws_json_list_t {
  ws_reader_t reader;
  uint8_t closer;  // 0 after the end.
  bool has_started;
  bool may_stay_open;  // The text may end between items.
  ws_bytes_t key;      // Of the current item, as written and without its quotes.
  ws_json_text_t value;
} ws_json_list_t;

ws_json_list_t ws_json_list_of(ws_json_text_t text);

// False at the end, or at a fault. Only blanks may follow the end.
bool ws_json_next(ws_json_list_t *list);
WS_MUST_USE ws_status_t ws_json_list_status(const ws_json_list_t *list);

// Whether it is that string, without escapes.
bool ws_json_is(ws_json_text_t text, const char *string);

// Every number is a real, and what is not Unicode becomes U+FFFD. An absent value is NULL.
WS_MUST_USE ws_status_t ws_json_load(ws_json_text_t text, json_t **out_value);

// False unless it is a whole number that a double holds exactly.
bool ws_json_whole(const json_t *value, int64_t *out_number);

#endif
