// Writes the source lines that a recording's positions refer to, each line once.
#ifndef WS_RESOLVE_EXCERPTS_H
#define WS_RESOLVE_EXCERPTS_H

#include "resolve/sources.h"

// Zeroed, with the first two fields set, it is ready.
typedef struct ws_excerpts_t {
  ws_remaps_t remaps;
  ws_roots_t *roots;  // NULL to read nothing from disk.
  ws_key_set_t file_keys;
  WS_VECTOR(struct ws_excerpted_file_t) files;
  WS_VECTOR(uint32_t) files_with_wanted_lines;
  size_t bytes_read;
  const char *first_newer_file;  // Than its module.
  bool noted_newer_file;
} ws_excerpts_t;

// Asks for a position's line and its context. `file_string` is the recording's id for its file.
// `text` is that file as the debug data holds it; if it is empty, the file is looked for on disk.
WS_MUST_USE ws_status_t ws_excerpts_want(ws_excerpts_t *excerpts, const ws_position_t *position,
                                         uint32_t file_string, ws_bytes_t text,
                                         const char *const *module_paths, size_t module_count);

// Appends source chunks for what was asked for since the last call.
void ws_excerpts_write(ws_excerpts_t *excerpts, ws_writer_t *chunks);

void ws_excerpts_release(ws_excerpts_t *excerpts);

#endif
