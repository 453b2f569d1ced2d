// What the text views share: a profile made ready for printing, and the names of its parts.
#ifndef WS_OUTPUT_TEXT_VIEW_H
#define WS_OUTPUT_TEXT_VIEW_H

#include "analysis/names.h"
#include "output/text/page.h"
#include "output/text/short_names.h"

typedef struct ws_text_view_t {
  const ws_profile_t *profile;
  ws_page_t page;
  ws_walk_t walk;
  ws_names_t names;
  ws_short_names_t short_names;
} ws_text_view_t;

// Close the view also after a failure.
WS_MUST_USE ws_status_t ws_text_view_open(const ws_profile_t *profile, bool raw_names,
                                          ws_terminal_t terminal, FILE *stream,
                                          ws_text_view_t *out_view);
// Consumes `status` and returns the first failure.
WS_MUST_USE ws_status_t ws_text_view_close(ws_text_view_t *view, ws_status_t status);

// The name of a row's function, shortened.
const char *ws_shown_name(const ws_text_view_t *view, const ws_row_t *row);

// That with its mark, leaving `reserved` columns of the terminal.
void ws_print_function(ws_text_view_t *view, const ws_row_t *row, size_t reserved);

// "parse.c:88", or "[no line]" where `file` is NULL or `line` is 0.
void ws_print_place(ws_text_view_t *view, const char *file, uint32_t line);
size_t ws_place_columns(ws_text_view_t *view, const char *file, uint32_t line);

// A line's source text without its indentation, if it can be had.
WS_MUST_USE ws_status_t ws_print_statement(ws_text_view_t *view, const char *file, uint32_t line);

#endif
