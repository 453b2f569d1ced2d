// A function's wasm code, with its callees named as the view names them.
#ifndef WS_OUTPUT_LISTING_H
#define WS_OUTPUT_LISTING_H

#include "analysis/names.h"
#include "disasm/listing.h"

// A failure leaves nothing to release.
WS_MUST_USE ws_status_t ws_list_function(const ws_names_t *names, const ws_function_t *function,
                                         ws_listing_t *out_listing);

#endif
