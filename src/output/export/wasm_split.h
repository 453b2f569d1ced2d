// A counted profile as a profile of Binaryen's wasm-split.
#ifndef WS_OUTPUT_EXPORT_WASM_SPLIT_H
#define WS_OUTPUT_EXPORT_WASM_SPLIT_H

#include "output/report.h"

// Fails unless the profile counts one module whose wasm-split hash it knows.
WS_MUST_USE ws_status_t ws_report_wasm_split(const ws_profile_t *profile,
                                             const ws_report_options_t *options, FILE *stream);

#endif
