// A file that has a module's DWARF and none of its code, as from llvm-objcopy --only-keep-debug.
#ifndef WS_SYMBOLS_DEBUG_ONLY_H
#define WS_SYMBOLS_DEBUG_ONLY_H

#include "symbols/binary.h"

bool ws_is_debug_only(const ws_binary_t *binary);

// If `debug` is such a file and fits `stripped`, it becomes the unstripped build of that, under its
// own path. False, with no change, if not or if memory runs out.
bool ws_complete_debug_only(ws_binary_t *debug, const ws_binary_t *stripped);

// Completes each such file among them with the first other one that it fits.
void ws_pair_debug_only(ws_binaries_t binaries);

#endif
