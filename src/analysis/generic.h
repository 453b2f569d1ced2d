// What the instances of a template or a generic function have in common, going by their names.
#ifndef WS_ANALYSIS_GENERIC_H
#define WS_ANALYSIS_GENERIC_H

#include "base/writer.h"

// Appends a demangled name of C++, Rust, Go or AssemblyScript with ".." for its type arguments and
// parameters, and without the type of its result. A name without type arguments stays whole.
void ws_write_generic_name(ws_writer_t *writer, const char *name);

// The size of "operator<<" or the like at the start of `text`, whose signs are no brackets; or 0.
size_t ws_operator_size(const char *text);

// The bracket that closes the '<', '(' or '[' at `start`, or NULL.
const char *ws_end_of_list(const char *start);

#endif
