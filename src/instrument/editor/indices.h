// Appending a definition gives a meaning to an index that had none. This check keeps an invalid
// module from becoming a valid one that way, and from reaching the counters.
#ifndef WS_INSTRUMENT_EDITOR_INDICES_H
#define WS_INSTRUMENT_EDITOR_INDICES_H

#include "wasm/module.h"

// Fails if the module uses a type, function, global, memory or data segment that it does not
// define, or if code or a segment cannot be decoded. It validates nothing else.
WS_MUST_USE ws_status_t ws_check_indices(const ws_module_t *module);

#endif
