// Reads a module, or a component's, from a path that a recording names.
#ifndef WS_RESOLVE_MODULE_FILE_H
#define WS_RESOLVE_MODULE_FILE_H

#include "symbols/core_binaries.h"
#include "symbols/roots.h"

// Adds nothing to the empty `list` if the file is gone, damaged or left out.
WS_MUST_USE ws_status_t ws_read_named_module(ws_roots_t *roots, const char *path,
                                             ws_notices_t notices, ws_binary_list_t *list);

#endif
