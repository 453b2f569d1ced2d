// The function names that Go's runtime keeps in memory for its tracebacks, even in a stripped
// build.
#ifndef WS_SYMBOLS_GO_NAMES_H
#define WS_SYMBOLS_GO_NAMES_H

#include "base/arena.h"
#include "symbols/names.h"

// Fills the empty entries of `names` with text in `arena`. A module without a whole table of a
// known layout gives no names, and the only error is lack of memory.
WS_MUST_USE ws_status_t ws_names_add_go_table(ws_names_t *names, const ws_module_t *module,
                                              ws_arena_t *arena);

#endif
