// Puts this thread's counters in the command's file, as formats.h describes it, so that they need
// no saving and outlast any ending. A store is a memory or a run of globals, in a slice of its own.
#ifndef WS_HOST_NODE_ADDON_COUNTERS_H
#define WS_HOST_NODE_ADDON_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "host/node/addon/node_api.h"

// Gives a new slice, or 0. `path` is the command's file.
uint64_t ws_slice_take(const char *path);
// Maps a part of one at `address`, which may be NULL for anywhere. NULL on failure.
void *ws_slice_map(const char *path, uint64_t slice, size_t offset, void *address, size_t size);

// Makes a store, and gives its slice, or 0.
uint64_t ws_store_create(napi_env env, const char *path);

// Makes a memory, which is all zeros, the store. Call it again each time that the memory has grown.
bool ws_store_take_memory(const char *path, uint64_t slice, uint8_t *data, size_t size);

// Makes the whole pages among a run of `count` i64 globals of an instance the store, and gives how
// many precede those, or -1. They keep their values. So that they can be recognized, the
// WebAssembly.Global `first` holds `mark`, and the last `mark + 1`. `*out_count` is how many it
// took.
int64_t ws_store_take_globals(const char *path, uint64_t slice, napi_value first, uint64_t count,
                              uint64_t mark, uint64_t *out_count);

// From now on, keeps the checksum after these counters up to date while the thread is idle.
void ws_store_watch(uint64_t slice, uint64_t offset, uint64_t size, bool has_header);

// Writes those checksums now.
void ws_stores_settle(void);

#endif
