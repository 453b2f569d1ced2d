// The core modules of a component, each as a binary of its own.
#ifndef WS_SYMBOLS_CORE_BINARIES_H
#define WS_SYMBOLS_CORE_BINARIES_H

#include "symbols/binary.h"

// Owns its binaries.
typedef WS_VECTOR(ws_binary_t *) ws_binary_list_t;

// Appends at least one, in file order. Each has the component's path, and a name that tells it from
// the others. Errors start with the path. Release the list also after a failure.
WS_MUST_USE ws_status_t ws_add_core_binaries(const char *path, ws_bytes_t component,
                                             ws_notices_t notices, ws_binary_list_t *inout_list);

void ws_binary_list_release(ws_binary_list_t *list);

#endif
