// The parts of a page's data. Each is added to `*inout_data`, as output/json.h describes.
#ifndef WS_OUTPUT_HTML_PARTS_H
#define WS_OUTPUT_HTML_PARTS_H

#include "analysis/names.h"
#include "output/html/document.h"

typedef struct ws_html_t {
  const ws_profile_t *profile;
  ws_walk_t walk;  // Only its coverage.
  ws_names_t names;
  bool without_sources;
  bool is_behind_switch;  // Its blocks have names that start with "own-".
  ws_writer_t blocks;
} ws_html_t;

// The source positions that one block refers to, numbered for it.
typedef ws_key_set_t ws_places_t;

// Also adds the calls that `position` was inlined at. NULL gets WS_NONE.
WS_MUST_USE ws_status_t ws_places_add(ws_places_t *places, const ws_position_t *position,
                                      uint32_t *out_id);
// `places`, and as `source` the text of their lines, with their neighbours if `with_context`.
WS_MUST_USE ws_status_t ws_add_places(const ws_html_t *html, const ws_places_t *places,
                                      bool with_context, json_t **inout_data);

// The index of a file among the page's files, or -1 for NULL.
static inline json_t *ws_file_value(const ws_html_t *html, const char *file) {
  return ws_id_value(ws_key_set_find(&html->names.files, &file, sizeof file));
}

// `metrics`, `frames` and their places. Also writes the blocks of samples and nodes.
WS_MUST_USE ws_status_t ws_add_stacks(ws_html_t *html, json_t **inout_data);

// `series`, those with the highest first lines, and `seriesCount`.
WS_MUST_USE ws_status_t ws_add_series(const ws_html_t *html, json_t **inout_data);

// Writes the block of the lines, inlined functions and branches that never ran, if that is known.
WS_MUST_USE ws_status_t ws_write_gaps_block(ws_html_t *html);

static inline bool ws_page_has_code(const ws_function_t *function) {
  return function->isa || function->first_body != WS_NONE;
}

// Writes the block of a function's code, if it has any.
WS_MUST_USE ws_status_t ws_write_code_block(ws_html_t *html, uint32_t function);

#endif
