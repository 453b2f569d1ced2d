// The DevTools protocol over a pipe: JSON objects, each ended by a NUL.
#ifndef WS_HOST_BROWSER_DEVTOOLS_H
#define WS_HOST_BROWSER_DEVTOOLS_H

#include <jansson.h>

#include "base/vector.h"
#include "base/writer.h"

// An answer says by its id what it was asked for, as a number below this. 0 is for none.
enum { WS_PURPOSE_LIMIT = 8 };

// Set the first two, and leave the rest zero.
typedef struct ws_devtools_t {
  int socket;
  int signals;  // Waiting ends when this can be read.
  bool is_closed;
  bool is_short_of_memory;
  int last_id;
  ws_writer_t input;
  size_t taken;    // Of the input.
  size_t scanned;  // There is no NUL from `taken` to here.
  WS_VECTOR(json_t *) held;
  size_t held_taken;
} ws_devtools_t;

// Consumes `parameters`, which may be NULL. `session` is NULL for the browser itself. A failure
// shows at the next message.
void ws_devtools_send(ws_devtools_t *devtools, const char *session, int purpose, const char *method,
                      json_t *parameters);

// The next event or answer, which the caller owns. Every number in it is a real. NULL at a signal,
// at the deadline on CLOCK_MONOTONIC, or once the pipe is closed.
WS_MUST_USE ws_status_t ws_devtools_next(ws_devtools_t *devtools, uint64_t deadline,
                                         json_t **out_message);

// Sends a command and waits for its result, which is NULL if there is none in time. Only for what
// the browser answers without a page's help: other messages are held until it returns.
WS_MUST_USE ws_status_t ws_devtools_call(ws_devtools_t *devtools, const char *session,
                                         const char *method, json_t *parameters,
                                         json_t **out_result);

// Of an answer.
int ws_devtools_purpose(const json_t *message);

void ws_devtools_release(ws_devtools_t *devtools);

// A member that is a string, or else "".
static inline const char *ws_text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

// A member that is a number, or else 0.
static inline double ws_number_at(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

static inline bool ws_has_text(const json_t *object, const char *key, const char *text) {
  return strcmp(ws_text_at(object, key), text) == 0;
}

#endif
