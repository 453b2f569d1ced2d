// Names the wasm of any process that embeds Wasmtime, from the images in its memory.
#ifndef WS_HOST_WASMTIME_RECORD_HOST_H
#define WS_HOST_WASMTIME_RECORD_HOST_H

#include "host/wasmtime/record/search.h"
#include "sample/host.h"

// As ws_host_create_t. Without `assemble`, modules in the text format are not found.
WS_MUST_USE ws_status_t ws_wasmtime_host_create(const ws_host_options_t *options,
                                                ws_assembler_t *assemble, ws_host_t **out_host);

#endif
