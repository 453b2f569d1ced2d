// The profiles of Binaryen's wasm-split: a hash of the module, then a slot for each defined
// function. A slot is 0 if its function never ran. Otherwise it is the rank of the first call or,
// where the profile was kept in a memory, 1.
#ifndef WS_INTEROP_WASM_SPLIT_DATA_H
#define WS_INTEROP_WASM_SPLIT_DATA_H

#include "symbols/binary.h"

enum { WS_SPLIT_HASH_SIZE = 8, WS_SPLIT_SLOT_SIZE = 4 };

// Zeroed, it is empty.
typedef struct ws_split_data_t {
  const char *path;  // Borrowed; set by ws_split_data_load.
  uint64_t hash;
  WS_VECTOR(uint32_t) slots;
} ws_split_data_t;

// Release the data also after a failure. Only the errors of loading start with the path.
WS_MUST_USE ws_status_t ws_split_data_read(ws_bytes_t bytes, ws_split_data_t *out_data);
WS_MUST_USE ws_status_t ws_split_data_load(const char *path, ws_split_data_t *out_data);
void ws_split_data_release(ws_split_data_t *data);

void ws_split_data_write(const ws_split_data_t *data, ws_writer_t *file);

// Finds the profile's module among at least one, and checks that it has a slot for each function.
WS_MUST_USE ws_status_t ws_split_data_match(const ws_split_data_t *data, ws_binaries_t modules,
                                            ws_binary_t **out_binary);

// Fails unless two loaded profiles are of one module.
WS_MUST_USE ws_status_t ws_split_data_check_alike(const ws_split_data_t *data,
                                                  const ws_split_data_t *other);

#endif
