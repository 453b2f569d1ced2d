// Long C++ and Rust names, made short enough to read.
#ifndef WS_OUTPUT_SHORT_NAME_H
#define WS_OUTPUT_SHORT_NAME_H

#include "base/writer.h"

// Appends `name` with its type arguments and parameters as "<..>" and "(..)".
void ws_write_short_name(ws_writer_t *writer, const char *name);

#endif
