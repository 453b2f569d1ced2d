// Whether a file on disk is the version that was compiled. Times cannot tell, since a checkout or a
// download changes them, so this goes by the text alone.
#ifndef WS_RESOLVE_TEXT_FIT_H
#define WS_RESOLVE_TEXT_FIT_H

#include "resolve/source_file.h"
#include "symbols/clues.h"

typedef enum ws_text_verdict_t {
  WS_TEXT_PLAUSIBLE,
  WS_TEXT_PROVEN,
  WS_TEXT_CONTRADICTED,
} ws_text_verdict_t;

// Of one file. It starts zeroed.
typedef struct ws_text_fit_t {
  ws_text_verdict_t verdict;
  size_t seen;     // Of the landmarks.
  size_t weighed;  // How many there were when their misses were last looked into.
  bool has_miss;
} ws_text_fit_t;

// Call it again whenever `clues`, which may be NULL, may have grown.
WS_MUST_USE ws_status_t ws_check_text(const ws_source_file_t *file, const char *path,
                                      const ws_file_clues_t *clues, ws_text_fit_t *inout_fit);

#endif
