// The hash by which a profile of Binaryen's wasm-split names its module. It covers every byte of
// the file, and its value depends on the kind of host that wasm-split was built for.
#ifndef WS_WASM_SPLIT_HASH_H
#define WS_WASM_SPLIT_HASH_H

#include "base/bytes.h"

// What wasm-split gives on this kind of host.
uint64_t ws_split_hash(ws_bytes_t file);

// Whether wasm-split gives `hash` on any kind of host.
bool ws_split_hash_matches(ws_bytes_t file, uint64_t hash);

#endif
