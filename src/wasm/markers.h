// The functions through which a guest sets marks, as wasmscope/guest.h makes them. One takes the
// address and the size of a name, and is small. It holds `i32.const 0xd15c09e7` and an
// `unreachable`, so every call that leads to it may not return, and counts are whole at its entry.
#ifndef WS_WASM_MARKERS_H
#define WS_WASM_MARKERS_H

#include "wasm/module.h"

// `defined` counts from the first defined function.
bool ws_is_marker(const ws_module_t *module, uint32_t defined);
bool ws_has_markers(const ws_module_t *module);

#endif
