// Long C++ and Rust names, made short enough to read.
#ifndef WS_VIEW_BRIEF_H
#define WS_VIEW_BRIEF_H

#include "base/writer.h"

// Appends `name` with its type arguments and parameters as "<..>" and "(..)".
void ws_write_brief_name(ws_writer_t *writer, const char *name);

#endif
