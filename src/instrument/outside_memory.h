// For an engine without multiple memories: a counting copy reaches the memory of its counters
// through functions that it imports from a second module. Each access then costs a call.
#ifndef WS_INSTRUMENT_OUTSIDE_MEMORY_H
#define WS_INSTRUMENT_OUTSIDE_MEMORY_H

#include "wasm/edit/editor.h"

// `copy` uses one more memory than it has. The new module imports the accessors' exports from
// WS_IMPORTS_MODULE, which moves the indices of its functions.
WS_MUST_USE ws_status_t ws_move_memory_outside(ws_bytes_t copy, ws_writer_t *output);

// The second module. It imports that memory as "0" of WS_IMPORTS_MODULE.
WS_MUST_USE ws_status_t ws_write_accessors(ws_writer_t *output);

// Any such module: `fill` adds its functions.
WS_MUST_USE ws_status_t ws_write_memory_user(void (*fill)(const void *context, ws_editor_t *editor),
                                             const void *context, ws_writer_t *output);

#endif
