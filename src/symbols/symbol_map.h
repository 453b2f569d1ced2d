// The "INDEX:NAME" lines that Emscripten and wasm-opt write beside a module without names.
#ifndef WS_SYMBOLS_SYMBOL_MAP_H
#define WS_SYMBOLS_SYMBOL_MAP_H

#include "base/arena.h"
#include "symbols/names.h"

// Fills the empty entries of `names` from the symbol map beside the module, if there is one, with
// copies in `arena`. `section` has the module's own names. A map that does not list exactly its
// functions, or contradicts it, gives an error that starts with the map's path, and no names.
WS_MUST_USE ws_status_t ws_names_add_symbol_map(ws_names_t *names, const ws_module_t *module,
                                                const ws_names_t *section, const char *module_path,
                                                ws_notices_t notices, ws_arena_t *arena);

#endif
