// A source map does not say which build it was made for, so its offsets have to tell.
#ifndef WS_SYMBOLS_SOURCE_MAP_FIT_H
#define WS_SYMBOLS_SOURCE_MAP_FIT_H

#include "symbols/source_rows.h"
#include "wasm/module.h"

// What is left to say of a map that was accepted.
typedef struct ws_source_map_fit_t {
  size_t unfit_functions;
  bool is_unchecked;  // It has so few offsets that they could fit by chance.
} ws_source_map_fit_t;

// Fails if more than a few of the rows, which rise, leave the code or point into the middle of
// instructions. Where only some functions have such rows, it takes the files from all of theirs.
WS_MUST_USE ws_status_t ws_source_map_check_fit(ws_source_rows_t *inout_rows,
                                                const ws_module_t *module,
                                                ws_source_map_fit_t *out_fit);

#endif
