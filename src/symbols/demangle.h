// Readable forms of C++ and Rust symbols.
#ifndef WS_SYMBOLS_DEMANGLE_H
#define WS_SYMBOLS_DEMANGLE_H

#include "base/text.h"

// Interns the readable form of `raw`: demangled if it is a C++ or Rust symbol, and without the hash
// and escapes that linkers leave in Rust names. Any other name stays as it is, and so does one
// that is malformed or would take too much time or space.
WS_MUST_USE ws_status_t ws_demangle(ws_strings_t *strings, const char *raw, const char **out_text);

// The same without the types of a C++ function's parameters and result, so overloads are alike.
WS_MUST_USE ws_status_t ws_demangle_briefly(ws_strings_t *strings, const char *raw,
                                            const char **out_text);

#endif
