// Reading one function's body. `defined` counts from the first defined function.
#ifndef WS_WASM_BODY_H
#define WS_WASM_BODY_H

#include "wasm/module.h"

ws_reader_t ws_body_reader(const ws_module_t *module, uint32_t defined);

// The reader's error, if it has one, with the function in front.
WS_MUST_USE ws_status_t ws_body_status(const ws_module_t *module, uint32_t defined,
                                       const ws_reader_t *reader);

uint64_t ws_count_declared_locals(ws_reader_t body);
// Parameters included.
uint64_t ws_local_count(const ws_module_t *module, uint32_t defined);

#endif
