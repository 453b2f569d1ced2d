// Makes a counting component of a component.
#ifndef WS_INSTRUMENT_COMPONENT_COMPONENT_H
#define WS_INSTRUMENT_COMPONENT_COMPONENT_H

#include "instrument/rewrite.h"

// `func() -> list<u8>`, which gives the counters files of core instances, joined. Those of each
// nested instance are behind one more, with "-n2", "-n3" and so on after this name.
#define WS_COUNTS_EXPORT "wasmscope-counts"

// Of such exports, in a component and in all that are nested in it.
enum { WS_COUNTS_EXPORT_LIMIT = 10000 };

// As ws_rewrite_with_dump, for the bytes of a core module or of a component.
WS_MUST_USE ws_status_t ws_rewrite_file(ws_bytes_t bytes, const ws_rewrite_options_t *options,
                                        const char *dump_path, ws_rewritten_t *out_rewritten);

#endif
