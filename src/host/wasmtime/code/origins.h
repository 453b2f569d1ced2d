// Cranelift gives no wasm offset to prologues, spills and the arithmetic that it rewrites, where
// real programs spend a quarter of their time. This charges that code to the instruction it serves.
#ifndef WS_HOST_WASMTIME_CODE_ORIGINS_H
#define WS_HOST_WASMTIME_CODE_ORIGINS_H

#include "host/wasmtime/code/image.h"

// As ws_image_native_code, but every row has an offset. The prologue has `body_offset`.
WS_MUST_USE ws_status_t ws_native_code_with_origins(const ws_image_t *image, const ws_code_t *code,
                                                    uint32_t body_offset, ws_address_rows_t *rows,
                                                    ws_native_code_t *out_native);

// The offset of the row that holds `native_offset`. The first row must be at 0.
uint32_t ws_origin_at(const ws_address_rows_t *rows, uint32_t native_offset);

#endif
