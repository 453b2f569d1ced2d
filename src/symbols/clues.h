// What debug data knows of the text that it was compiled from, to tell another version of a file.
#ifndef WS_SYMBOLS_CLUES_H
#define WS_SYMBOLS_CLUES_H

#include "base/index.h"
#include "base/vector.h"

enum { WS_MD5_SIZE = 16 };

// In place of a column: one of Go's functions is declared on this line.
#define WS_GO_DECLARATION UINT32_MAX

// A place that has code. Both numbers count from 1, and an unknown column is 0.
typedef struct ws_landmark_t {
  uint32_t line;
  uint32_t column;
} ws_landmark_t;

typedef struct ws_file_clues_t {
  WS_VECTOR(ws_landmark_t) landmarks;  // In no order, and with repeats. New ones come last.
  const uint8_t *md5;                  // Borrowed from the module, or NULL.
} ws_file_clues_t;

// Zeroed, it is empty.
typedef struct ws_clues_t {
  ws_key_set_t paths;  // Interned.
  WS_VECTOR(ws_file_clues_t) files;
} ws_clues_t;

// `*out_file` is valid until another file is added.
WS_MUST_USE ws_status_t ws_clues_add_file(ws_clues_t *clues, const char *path,
                                          ws_file_clues_t **out_file);
// Ignores a NULL path, and line 0.
WS_MUST_USE ws_status_t ws_clues_add_landmark(ws_clues_t *clues, const char *path,
                                              ws_landmark_t landmark);
// NULL if there are none.
const ws_file_clues_t *ws_clues_of(const ws_clues_t *clues, const char *path);
void ws_clues_release(ws_clues_t *clues);

bool ws_has_md5(ws_bytes_t text, const uint8_t md5[WS_MD5_SIZE]);

#endif
