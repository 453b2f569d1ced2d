// A symbol map does not say which build it was made for, so the module's own names have to tell.
#ifndef WS_SYMBOLS_SYMBOL_MAP_FIT_H
#define WS_SYMBOLS_SYMBOL_MAP_FIT_H

#include "symbols/names.h"

// Fails if more than a few of the map's names contradict those of `section`, of the imports or of
// the exports. Otherwise it empties those that are certainly wrong. Both lists have every function.
// `*out_is_checked` says whether the name of any defined function was confirmed.
WS_MUST_USE ws_status_t ws_symbol_map_check_fit(ws_names_t *inout_map, const ws_module_t *module,
                                                const ws_names_t *section, bool *out_is_checked);

#endif
