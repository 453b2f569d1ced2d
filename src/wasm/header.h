// The first eight bytes of a module, and what users pass by mistake in its place.
#ifndef WS_WASM_HEADER_H
#define WS_WASM_HEADER_H

#include "base/bytes.h"
#include "base/status.h"

#define WS_MODULE_HEADER_SIZE 8

bool ws_is_component(ws_bytes_t bytes);

// Whether a file that starts so can be a module or a component, in the binary or the text format.
bool ws_may_be_wasm(ws_bytes_t start);

// Succeeds for a core module; otherwise says what the file is.
WS_MUST_USE ws_status_t ws_module_check_header(ws_bytes_t bytes);

#endif
