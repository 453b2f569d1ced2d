// The lines whose text differs between the sources that two profiles recorded.
#ifndef WS_ANALYSIS_DIFF_EDITS_H
#define WS_ANALYSIS_DIFF_EDITS_H

#include "analysis/diff/diff.h"

typedef struct ws_edit_t {
  const char *files[WS_SIDE_COUNT];
  uint32_t lines[WS_SIDE_COUNT];     // 0 on the side that lacks the line.
  const char *texts[WS_SIDE_COUNT];  // Without indentation. NULL on that side.
} ws_edit_t;

typedef WS_VECTOR(ws_edit_t) ws_edits_t;

// A recording holds only the text around its code, so an edit elsewhere is not found. Release the
// edits also after a failure.
WS_MUST_USE ws_status_t ws_find_edits(const ws_diff_t *diff, ws_edits_t *out_edits);

#endif
