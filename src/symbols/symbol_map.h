// The "INDEX:NAME" lines that Emscripten and wasm-opt write beside a module without names.
#ifndef WS_SYMBOLS_SYMBOL_MAP_H
#define WS_SYMBOLS_SYMBOL_MAP_H

#include "base/arena.h"
#include "symbols/names.h"

// Fills the empty entries of `names` from the symbol map beside the module, if there is one, with
// copies in `arena`. A map that does not list exactly the module's functions gives an error that
// starts with its path, and no names.
WS_MUST_USE ws_status_t ws_names_add_symbol_map(ws_names_t *names, const char *module_path,
                                                ws_arena_t *arena);

#endif
