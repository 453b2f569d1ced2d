// Finds which module each wasm script of a V8 profile is. Every sampled function must start where
// V8 says, and have its index or name. The script's address decides between modules that all do.
#ifndef WS_INTEROP_V8_MATCH_H
#define WS_INTEROP_V8_MATCH_H

#include "interop/v8/data.h"

// Sets `module` in the scripts that just one build fits, and `index` in their functions. A
// module's code section may be elsewhere than in the file that ran.
WS_MUST_USE ws_status_t ws_v8_match_modules(ws_v8_profile_t *profile, ws_binaries_t modules);

// The function whose body starts at a frame's column, or WS_NONE.
uint32_t ws_v8_function_at(const ws_module_t *module, int64_t offset);

#endif
