// The code of the hot functions, with the share of each line and instruction beside it.
#ifndef WS_OUTPUT_TEXT_ANNOTATE_ANNOTATE_H
#define WS_OUTPUT_TEXT_ANNOTATE_ANNOTATE_H

#include "output/text/annotate/subject.h"

typedef struct ws_annotate_options_t {
  const char *function;  // NULL for the hot ones.
  size_t limit;          // Of hot functions.
  // The percent at which functions and code are hot: of the total, or of `function` if given.
  double threshold;
  ws_levels_t levels;
  bool without_instructions;  // Not even where there are no lines to show instead.
  bool shortens;              // Whether a long listing of counts may take a higher threshold.
  bool raw_names;
  ws_terminal_t terminal;
} ws_annotate_options_t;

// A failed write is left in the stream's error state.
WS_MUST_USE ws_status_t ws_annotate(const ws_profile_t *profile,
                                    const ws_annotate_options_t *options, FILE *stream);

#endif
