// Pages that work offline, each one file. A failed write is left in the stream's error state.
#ifndef WS_VIEW_HTML_HTML_H
#define WS_VIEW_HTML_HTML_H

#include "view/report.h"

// It has a timeline if the profile has.
WS_MUST_USE ws_status_t ws_report_html(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);

// A function of either profile or of both. Its figures are summed from the nodes.
typedef struct ws_html_function_t {
  const char *name;
  const char *mark;      // What tells it from others of its name, such as "[host]". May be NULL.
  bool is_within_noise;  // The change of its self value.
} ws_html_function_t;

// One stack of the merged tree. Without stacks, each function has one node, with no parent.
typedef struct ws_html_node_t {
  uint32_t parent;     // A lower index, or WS_NONE.
  uint32_t function;   // An index into the functions.
  uint64_t old_value;  // Both of exactly this stack, without those that it calls.
  uint64_t new_value;
} ws_html_node_t;

typedef struct ws_html_line_t {
  const char *file;
  uint32_t line;
  uint32_t function;  // An index into the functions.
  uint64_t old_value;
  uint64_t new_value;
  bool is_within_noise;
} ws_html_line_t;

// Two profiles, matched. All is borrowed, in any order, and text is valid UTF-8, unescaped.
typedef struct ws_html_diff_t {
  const char *old_name;
  const char *new_name;
  const char *unit;
  bool has_stacks;
  const char *const *notes;  // One sentence each.
  size_t note_count;
  const ws_html_function_t *functions;
  size_t function_count;
  const ws_html_node_t *nodes;
  size_t node_count;
  const ws_html_line_t *lines;
  size_t line_count;
} ws_html_diff_t;

// A differential flame graph, and tables of the changes by function and by line.
WS_MUST_USE ws_status_t ws_write_html_diff(const ws_html_diff_t *diff, FILE *stream);

#endif
