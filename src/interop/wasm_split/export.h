// Writes the profile that Binaryen's wasm-split reads.
#ifndef WS_INTEROP_WASM_SPLIT_EXPORT_H
#define WS_INTEROP_WASM_SPLIT_EXPORT_H

#include <stdio.h>

#include "profile/profile.h"

// A failed write is left in the stream's error state.
WS_MUST_USE ws_status_t ws_export_wasm_split(const ws_profile_t *profile, FILE *stream);

#endif
