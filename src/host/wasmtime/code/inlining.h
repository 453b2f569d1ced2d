// A host can have Wasmtime inline calls. Such code has no wasm offsets, and nothing says that it is
// there, but for a call in the module that the machine code lacks.
#ifndef WS_HOST_WASMTIME_CODE_INLINING_H
#define WS_HOST_WASMTIME_CODE_INLINING_H

#include "host/wasmtime/code/image.h"
#include "wasm/module.h"

// `native` is from ws_image_native_code, for a function of `module`.
WS_MUST_USE ws_status_t ws_has_inlined_calls(const ws_image_t *image, const ws_code_t *function,
                                             const ws_native_code_t *native,
                                             const ws_module_t *module, bool *out_has);

#endif
