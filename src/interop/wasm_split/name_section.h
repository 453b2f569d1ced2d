// The name section of a module that is instrumented for wasm-split.
#ifndef WS_INTEROP_WASM_SPLIT_NAME_SECTION_H
#define WS_INTEROP_WASM_SPLIT_NAME_SECTION_H

#include "interop/wasm_split/instrument.h"
#include "wasm/edit/editor.h"

// Keeps what the options ask for, names the function `writer`, and renumbers memories from
// `first_moved` on. A damaged section is dropped with a notice.
WS_MUST_USE ws_status_t ws_split_edit_names(const ws_module_t *module,
                                            const ws_split_options_t *options, uint32_t writer,
                                            uint32_t first_moved, ws_editor_t *editor);

#endif
