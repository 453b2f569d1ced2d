// The hash in V8's address of a module that was compiled from bytes: wasm://wasm/[NAME-]HASH.
#ifndef WS_SYMBOLS_V8_HASH_H
#define WS_SYMBOLS_V8_HASH_H

#include "base/bytes.h"

// What V8 gives a module: up to Node 22, and later. They differ only for modules below 16 KiB,
// since the hash of a larger one is made of its size alone.
typedef struct ws_v8_hashes_t {
  uint32_t older;
  uint32_t newer;
} ws_v8_hashes_t;

ws_v8_hashes_t ws_v8_hashes_of(ws_bytes_t module);

static inline bool ws_v8_hashes_have(ws_v8_hashes_t hashes, uint32_t hash) {
  return hashes.older == hash || hashes.newer == hash;
}

// The hash that the last part of such an address ends in. False if it has none.
bool ws_read_v8_hash(ws_bytes_t label, uint32_t *out_hash);

#endif
