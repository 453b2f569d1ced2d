// The parts of a page's data. Each is added to `*inout_data`, as output/json.h describes.
#ifndef WS_OUTPUT_HTML_PARTS_H
#define WS_OUTPUT_HTML_PARTS_H

#include "output/html/places.h"

typedef struct ws_html_t {
  const ws_profile_t *profile;
  ws_walk_t walk;  // Only its coverage.
  ws_names_t names;
  ws_table_t functions;  // Only its rows, which are in the order that code is embedded in.
  bool without_sources;
  ws_writer_t blocks;
} ws_html_t;

// `metrics`, `frames`, `places` and `statements`. Also writes the blocks of samples and nodes.
WS_MUST_USE ws_status_t ws_add_stacks(ws_html_t *html, json_t **inout_data);

// `wasm` and `bodies`, as far as the function has them. Adds their positions to `places`.
WS_MUST_USE ws_status_t ws_add_listings(const ws_names_t *names, const ws_function_t *function,
                                        ws_places_t *places, json_t **inout_data);

// `source`: the lines of `places`, with their neighbours.
WS_MUST_USE ws_status_t ws_add_source(const ws_html_t *html, uint32_t function,
                                      const ws_places_t *places, json_t **inout_data);

#endif
