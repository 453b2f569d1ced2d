// Users' text: names, paths and source lines.
#ifndef WS_BASE_TEXT_H
#define WS_BASE_TEXT_H

#include <pthread.h>

#include "base/arena.h"
#include "base/index.h"
#include "base/vector.h"
#include "base/writer.h"

// Appends `bytes` as valid UTF-8: NUL and what is not UTF-8 become U+FFFD.
void ws_write_utf8(ws_writer_t *writer, ws_bytes_t bytes);

// How many terminal columns printable text takes.
size_t ws_text_columns(const char *printable);

// The decimal number in a name that is `before`, a number and `after`; or else WS_NONE.
uint32_t ws_number_between(const char *name, const char *before, const char *after);

// A set of strings, each kept once, so that equal strings are equal pointers. Zeroed, it is empty.
typedef struct ws_strings_t {
  ws_arena_t arena;
  WS_VECTOR(const char *) all;
  ws_index_t index;
  pthread_mutex_t *lock;  // Its owner sets one while threads share the set.
} ws_strings_t;

// Interning takes the lock itself.
static inline void ws_strings_lock(const ws_strings_t *strings) {
  if (strings->lock) pthread_mutex_lock(strings->lock);
}
static inline void ws_strings_unlock(const ws_strings_t *strings) {
  if (strings->lock) pthread_mutex_unlock(strings->lock);
}

// Interns `bytes` as ws_write_utf8 gives them. The result lives as long as the set.
WS_MUST_USE ws_status_t ws_strings_intern(ws_strings_t *strings, ws_bytes_t bytes,
                                          const char **out_text);
void ws_strings_release(ws_strings_t *strings);

#endif
