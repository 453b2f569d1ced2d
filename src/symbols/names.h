// The function names that a module states outside its debug data.
#ifndef WS_SYMBOLS_NAMES_H
#define WS_SYMBOLS_NAMES_H

#include "base/notices.h"
#include "wasm/module.h"

// Views into modules, by function index. Empty where there is none.
typedef WS_VECTOR(ws_bytes_t) ws_names_t;

// Each of these fills the empty entries of `names`, and ignores functions beyond its count.

// A damaged name section gives a notice and no names.
void ws_names_add_section(ws_names_t *names, const ws_module_t *module, const char *path,
                          ws_notices_t notices);
void ws_names_add_exports(ws_names_t *names, const ws_module_t *module);

#endif
