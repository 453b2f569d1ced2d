// Makes a WASI preview 1 command write its own counts as it ends. This is a second pass over the
// counting module, which it knows only by the calling convention of its query function.
#ifndef WS_INSTRUMENT_DUMP_DUMP_H
#define WS_INSTRUMENT_DUMP_DUMP_H

#include "instrument/dump/saving.h"
#include "instrument/rewrite.h"

// NULL if `path` can name a file for a guest; or else why not, in words that follow "the path".
const char *ws_dump_path_fault(const char *path);

typedef struct ws_dump_names_t {
  ws_dump_file_t file;  // It borrows from the other two.
  ws_writer_t path;
  ws_writer_t shown_path;
} ws_dump_names_t;

// Release the names also after a failure.
WS_MUST_USE ws_status_t ws_dump_names_create(const char *path, ws_dump_names_t *out_names);
void ws_dump_names_release(ws_dump_names_t *names);

// Makes the export through which a program starts give `wrapper`.
void ws_redirect_entry(const ws_module_t *module, ws_editor_t *editor, const ws_export_t *export,
                       uint32_t wrapper);

// As ws_rewrite, which is all that it does if `path` is NULL. Not for a host.
WS_MUST_USE ws_status_t ws_rewrite_with_dump(const ws_module_t *module,
                                             const ws_rewrite_options_t *options, const char *path,
                                             ws_rewritten_t *out_rewritten);

#endif
