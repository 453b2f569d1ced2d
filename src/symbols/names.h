// The function names that a module states outside its debug data.
#ifndef WS_SYMBOLS_NAMES_H
#define WS_SYMBOLS_NAMES_H

#include "base/arena.h"
#include "base/notices.h"
#include "wasm/module.h"

// Views into modules, by function index. Empty where there is none.
typedef WS_VECTOR(ws_bytes_t) ws_names_t;

// Each of these fills the empty entries of `names`, and ignores functions beyond its count.

// A damaged name section gives a notice and no names.
void ws_names_add_section(ws_names_t *names, const ws_module_t *module, const char *path,
                          ws_notices_t notices);
void ws_names_add_exports(ws_names_t *names, const ws_module_t *module);

// From the "INDEX:NAME" lines that Emscripten and wasm-opt write beside a module, if any, with
// copies in `arena`. `section` has the module's own names. A map that is for more or fewer
// functions, or contradicts the module, gives an error that starts with the map's path, and no
// names.
WS_MUST_USE ws_status_t ws_names_add_symbol_map(ws_names_t *names, const ws_module_t *module,
                                                const ws_names_t *section, const char *module_path,
                                                ws_notices_t notices, ws_arena_t *arena);

#endif
