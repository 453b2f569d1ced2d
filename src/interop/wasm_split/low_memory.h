// Whether a module leaves the start of its first memory free, as --in-memory needs.
#ifndef WS_INTEROP_WASM_SPLIT_LOW_MEMORY_H
#define WS_INTEROP_WASM_SPLIT_LOW_MEMORY_H

#include "base/notices.h"
#include "wasm/module.h"

// Fails, with the remedy, if active segments or the start function put data below `size`. Gives a
// notice if where data goes is known only at run time.
WS_MUST_USE ws_status_t ws_split_check_low_memory(const ws_module_t *module, uint32_t size,
                                                  ws_notices_t notices);

#endif
