// The source positions that one block refers to, numbered for it. Zeroed, it is empty.
#ifndef WS_OUTPUT_HTML_PLACES_H
#define WS_OUTPUT_HTML_PLACES_H

#include "analysis/names.h"
#include "output/html/document.h"

typedef struct ws_places_t {
  ws_key_set_t keys;
} ws_places_t;

// Also adds the calls that `position` was inlined at. NULL gets WS_NONE.
WS_MUST_USE ws_status_t ws_places_add(ws_places_t *places, const ws_position_t *position,
                                      uint32_t *out_id);

static inline const ws_position_t *ws_place_at(const ws_places_t *places, size_t id) {
  return ((const ws_position_t *const *)places->keys.keys)[id];
}

// The index of a position's file among the page's files, or WS_NONE for NULL.
uint32_t ws_file_id(const ws_names_t *names, const char *file);

// A name without its type arguments and parameters, or null if that is no shorter or it is NULL.
json_t *ws_short_name_value(const char *name);

// Lists of Place and of SourceFile, as web/data.js has them.
json_t *ws_places_value(const ws_places_t *places, const ws_names_t *names);
json_t *ws_files_value(const ws_names_t *names);

#endif
