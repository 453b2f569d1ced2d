// Makes room for one more imported memory: each index from `first_moved` on grows by one.
#ifndef WS_INTEROP_WASM_SPLIT_RENUMBER_H
#define WS_INTEROP_WASM_SPLIT_RENUMBER_H

#include "wasm/edit/editor.h"

static inline uint32_t ws_renumbered_memory(uint32_t memory, uint32_t first_moved) {
  return memory + (memory >= first_moved);
}

// Appends `instructions`, which are a part of the module's bytes.
WS_MUST_USE ws_status_t ws_renumber_code(const ws_module_t *module, uint32_t first_moved,
                                         ws_bytes_t instructions, ws_writer_t *code);

// Exports and data segments.
WS_MUST_USE ws_status_t ws_renumber_sections(const ws_module_t *module, uint32_t first_moved,
                                             ws_editor_t *editor);

#endif
