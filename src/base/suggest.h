// Finds what a mistyped word was meant to be.
#ifndef WS_BASE_SUGGEST_H
#define WS_BASE_SUGGEST_H

#include "base/bytes.h"

// Set `typed` and leave the rest zero.
typedef struct ws_suggestion_t {
  ws_bytes_t typed;
  const char *best;  // NULL until a candidate is close.
  size_t distance;
} ws_suggestion_t;

void ws_suggestion_consider(ws_suggestion_t *suggestion, const char *candidate);

#endif
