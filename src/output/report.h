// The formats of a report. A failed write is left in the stream's error state.
#ifndef WS_OUTPUT_REPORT_H
#define WS_OUTPUT_REPORT_H

#include "analysis/table.h"
#include "base/notices.h"
#include "base/os/terminal.h"

typedef struct ws_report_options_t {
  ws_grouping_t by;      // One that --by names. JSON has most of them in any case.
  bool inlined;          // Inlined functions are functions of their own.
  bool tree;             // Needs stacks.
  const char *function;  // Whose callers and callees to give, or NULL. Needs stacks.
  size_t limit;          // Of the rows of each list.
  double threshold;      // Percent of the total under which rows and branches are left out.
  ws_sort_t sort;
  bool never_ran;  // List those functions instead. Needs counts.
  // For a brief table right under a title: the one metric beside the chosen one, or that itself.
  const ws_metric_t *only_beside;
  bool raw_names;
  bool without_sources;  // For a format that embeds source text.
  ws_terminal_t terminal;
  ws_notices_t notices;  // For what a format has no place to say.
} ws_report_options_t;

static inline ws_grouping_t ws_report_functions(const ws_report_options_t *options) {
  return options->inlined ? WS_BY_SOURCE_FUNCTION : WS_BY_FUNCTION;
}

static inline ws_grouping_t ws_report_grouping(const ws_report_options_t *options,
                                               ws_grouping_t by) {
  return options->inlined ? ws_with_inlining(by) : by;
}

WS_MUST_USE ws_status_t ws_report_text(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);
WS_MUST_USE ws_status_t ws_report_json(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);
// A page that works offline, in one file. It has a timeline if the profile has.
WS_MUST_USE ws_status_t ws_report_html(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);
// The same, with a switch to the code of `own_files` if the profile has both that and other code.
// It then leaves the profile and the files as ws_keep_own_code does. `own_note` may be NULL.
WS_MUST_USE ws_status_t ws_report_html_with_own_code(ws_profile_t *profile, ws_key_set_t *own_files,
                                                     const char *own_note,
                                                     const ws_report_options_t *options,
                                                     FILE *stream);
// Needs the executions of blocks.
WS_MUST_USE ws_status_t ws_report_lcov(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);

#endif
