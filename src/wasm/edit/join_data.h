// Go's linker starts a new data segment after each run of zeros. Where Wasmtime 48 cannot map a
// module's data, it compiles code for each segment, which is slow, and it aborts past some 32,000.
#ifndef WS_WASM_EDIT_JOIN_DATA_H
#define WS_WASM_EDIT_JOIN_DATA_H

#include "base/writer.h"

// Gives a module that behaves as `wasm` does and has its code at the same offsets, with the data
// segments of its first memory joined. That is `wasm` itself if it has few, or if they cannot be
// joined. Otherwise it lies in `storage`, which must be empty.
ws_bytes_t ws_join_data_segments(ws_bytes_t wasm, ws_writer_t *storage);

#endif
