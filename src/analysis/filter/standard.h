// Tells the standard libraries' functions by their names, for code that has no lines.
#ifndef WS_ANALYSIS_FILTER_STANDARD_H
#define WS_ANALYSIS_FILTER_STANDARD_H

#include <stdbool.h>

// `name` is demangled. It knows the namespaces of C++, Rust, Go and AssemblyScript, and those
// functions of C and of JavaScript glue that hand memory to their caller.
bool ws_is_standard_function(const char *name);

#endif
