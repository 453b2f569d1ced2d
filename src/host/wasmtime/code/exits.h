// Wasmtime's own libraries lacked unwind tables for years, and Rust keeps no frame pointers on
// x86-64. The way from such code back to wasm is to recognise the trampoline's return address on
// the stack.
#ifndef WS_HOST_WASMTIME_CODE_EXITS_H
#define WS_HOST_WASMTIME_CODE_EXITS_H

#include "sample/host.h"

// As `find_live_frame` of ws_host_t, for a host whose regions are those of ws_image_region.
bool ws_find_live_exit(const ws_trace_t *trace, const ws_region_t *region,
                       ws_registers_t *inout_registers);

#endif
