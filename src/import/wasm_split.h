// Profiles of Binaryen's wasm-split, as first-call order.
#ifndef WS_IMPORT_WASM_SPLIT_H
#define WS_IMPORT_WASM_SPLIT_H

#include "import/format.h"

// The file has no mark of its own, so try every other format first.
bool ws_recognise_wasm_split(const ws_foreign_file_t *start);
WS_MUST_USE ws_status_t ws_convert_wasm_split(const ws_foreign_file_t *file,
                                              ws_writer_t *recording);

#endif
