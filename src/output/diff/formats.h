// The formats of a diff. A failed write is left in the stream's error state.
#ifndef WS_OUTPUT_DIFF_FORMATS_H
#define WS_OUTPUT_DIFF_FORMATS_H

#include "analysis/diff/diff.h"
#include "base/os/terminal.h"

typedef struct ws_diff_options_t {
  ws_grouping_t by;  // Function, line or thread. The diff must have that comparison.
  size_t limit;      // Of the rows of each list.
  bool has_gate;
  double fail_above;  // Percent.
  ws_terminal_t terminal;
} ws_diff_options_t;

WS_MUST_USE ws_status_t ws_diff_text(const ws_diff_t *diff, const ws_diff_options_t *options,
                                     FILE *stream);
WS_MUST_USE ws_status_t ws_diff_markdown(const ws_diff_t *diff, const ws_diff_options_t *options,
                                         FILE *stream);
WS_MUST_USE ws_status_t ws_diff_json(const ws_diff_t *diff, const ws_diff_options_t *options,
                                     FILE *stream);

// It has the lines if the diff has.
WS_MUST_USE ws_status_t ws_diff_html(const ws_diff_t *diff, const ws_diff_options_t *options,
                                     FILE *stream);

// Fails, naming the function that grew most, if there is a gate and the total is past it.
WS_MUST_USE ws_status_t ws_diff_check_gate(const ws_diff_t *diff, const ws_diff_options_t *options);

#endif
