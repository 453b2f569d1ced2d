// Changes the initial size of the first memory or table.
#ifndef WS_INTEROP_WASM_SPLIT_LIMITS_H
#define WS_INTEROP_WASM_SPLIT_LIMITS_H

#include "wasm/edit/editor.h"

// The module must define its first memory. The maximum rises too if it has to.
void ws_split_enlarge_memory(const ws_module_t *module, uint64_t pages, ws_editor_t *editor);

// Fails if there is no table, or `size` is outside its limits.
WS_MUST_USE ws_status_t ws_split_resize_table(const ws_module_t *module, uint32_t size,
                                              ws_editor_t *editor);

#endif
