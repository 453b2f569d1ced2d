// Checks the indices of all bodies as wasm/check/indices.h says. It steps over the common
// instructions several times faster than decoding them.
#ifndef WS_WASM_CHECK_SKIM_H
#define WS_WASM_CHECK_SKIM_H

#include "wasm/module.h"

// Receives, for each body in turn, where its instructions are that steer control or change a table.
// It may be called on another thread.
typedef ws_status_t ws_skim_visitor_t(void *context, const uint32_t *offsets, size_t count);

// `visit` may be NULL. An error names the first function that has one.
WS_MUST_USE ws_status_t ws_skim_bodies(const ws_module_t *module, ws_skim_visitor_t *visit,
                                       void *context);

#endif
