// Makes a WASI preview 1 command write its own counts as it ends. This is a second pass over the
// counting module, which it knows only by the calling convention of its query function.
#ifndef WS_INSTRUMENT_DUMP_DUMP_H
#define WS_INSTRUMENT_DUMP_DUMP_H

#include "instrument/rewrite.h"

// NULL if `path` can name a file for a guest; or else why not, in words that follow "the path".
const char *ws_dump_path_fault(const char *path);

// As ws_rewrite, which is all that it does if `path` is NULL. Not for a host.
WS_MUST_USE ws_status_t ws_rewrite_with_dump(const ws_module_t *module,
                                             const ws_rewrite_options_t *options, const char *path,
                                             ws_rewritten_t *out_rewritten);

#endif
