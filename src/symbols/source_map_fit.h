// A source map does not say which build it was made for, so its offsets have to tell.
#ifndef WS_SYMBOLS_SOURCE_MAP_FIT_H
#define WS_SYMBOLS_SOURCE_MAP_FIT_H

#include "symbols/source_rows.h"
#include "wasm/module.h"

// Fails if the rows, which rise, leave the code or point into the middle of instructions.
WS_MUST_USE ws_status_t ws_source_map_check_fit(const ws_source_rows_t *rows,
                                                const ws_module_t *module);

#endif
