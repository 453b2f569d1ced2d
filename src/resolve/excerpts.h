// The source lines around a module's positions, each line once.
#ifndef WS_RESOLVE_EXCERPTS_H
#define WS_RESOLVE_EXCERPTS_H

#include "profile/profile.h"
#include "symbols/remap.h"

// Zeroed, with the first two fields set, it is ready.
typedef struct ws_excerpts_t {
  ws_remaps_t remaps;
  ws_roots_t *roots;                  // NULL to read nothing from disk.
  WS_VECTOR(ws_source_line_t) lines;  // Since they were last cleared.
  const char *note;                   // The same, or NULL.
  bool has_noted;
  ws_arena_t text;
  ws_key_set_t file_keys;
  WS_VECTOR(struct ws_excerpted_file_t) files;
  size_t bytes_read;
} ws_excerpts_t;

// Adds a position's line and its context. `text` is its file as the debug data holds it; if that is
// empty, the file is looked for on disk.
WS_MUST_USE ws_status_t ws_excerpts_add(ws_excerpts_t *excerpts, const ws_position_t *position,
                                        ws_bytes_t text, const char *const *module_paths,
                                        size_t module_count);
// Orders the lines by file and number.
void ws_excerpts_sort(ws_excerpts_t *excerpts);
void ws_excerpts_clear(ws_excerpts_t *excerpts);
void ws_excerpts_release(ws_excerpts_t *excerpts);

#endif
