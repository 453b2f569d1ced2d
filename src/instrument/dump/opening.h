// The guest's code that finds a path among the preopened directories, as wasi-libc does, and acts
// on the file there.
#ifndef WS_INSTRUMENT_DUMP_OPENING_H
#define WS_INSTRUMENT_DUMP_OPENING_H

#include "instrument/dump/scratch.h"

// Follows the name of an earlier run's file until the new one is whole.
#define WS_ASIDE_SUFFIX ".wasmscope-old"

// What `set_aside` gives for what holds no counts, such as a pipe, or cannot be looked at.
enum { WS_LEFT_IN_PLACE = -1 };

// Functions in the guest.
typedef struct ws_opening_t {
  uint32_t open;  // `() -> errno` leaves a descriptor of the emptied file at WS_SCRATCH_RESULT.
  uint32_t set_aside;     // `() -> errno` renames the file. 0 means that the path is now free.
  uint32_t remove;        // `(is_old)`
  uint32_t is_on_wasmer;  // `() -> bool`
} ws_opening_t;

// How much of the buffer that code needs.
size_t ws_opening_buffer_size(ws_bytes_t path);

// Every call uses the directory that the first one found, and gives EBADF if that has been closed.
// `path` has no empty or "." component. `directory_global` is an i32 for the functions' own use.
ws_opening_t ws_opening_add(const ws_scratch_t *scratch, ws_bytes_t path,
                            uint32_t directory_global);

#endif
