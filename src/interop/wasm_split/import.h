// Profiles of Binaryen's wasm-split, as first-call order.
#ifndef WS_INTEROP_WASM_SPLIT_IMPORT_H
#define WS_INTEROP_WASM_SPLIT_IMPORT_H

#include "interop/format.h"

// The file has no mark of its own, so try every other format first.
bool ws_recognise_wasm_split(const ws_foreign_file_t *start);
WS_MUST_USE ws_status_t ws_import_wasm_split(const ws_foreign_file_t *file,
                                             ws_recording_t *recording);

#endif
