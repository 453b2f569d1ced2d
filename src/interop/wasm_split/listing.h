// The text of wasm-split's --print-profile, with functions named as Binaryen 121 names them.
//
// Unlike Binaryen, it escapes each byte outside ASCII in hex, and control characters even with -u.
#ifndef WS_INTEROP_WASM_SPLIT_LISTING_H
#define WS_INTEROP_WASM_SPLIT_LISTING_H

#include "interop/wasm_split/data.h"
#include "symbols/names.h"

// `data` has a slot for each defined function, and `names` an entry for each function.
WS_MUST_USE ws_status_t ws_split_list(const ws_split_data_t *data, const ws_names_t *names,
                                      bool unescape, ws_writer_t *text);

#endif
