// The guest's code that finds a path among the preopened directories, as wasi-libc does.
#ifndef WS_INSTRUMENT_DUMP_OPENING_H
#define WS_INSTRUMENT_DUMP_OPENING_H

#include "instrument/dump/builder.h"

enum { WS_OPEN_CREATE = 1, WS_OPEN_TRUNCATE = 8 };

// How much of the buffer that code needs.
size_t ws_opening_buffer_size(ws_bytes_t path);

// Adds `open(flags) -> errno`, which leaves a descriptor for writing at WS_SCRATCH_RESULT. Every
// call uses the directory that the first one found, and gives EBADF if that has been closed.
// `path` has no empty or "." component. `directory_global` is an i32 for the function's own use.
uint32_t ws_opening_add(ws_builder_t *builder, ws_bytes_t path, uint32_t directory_global);

#endif
