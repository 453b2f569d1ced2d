// Puts the counters of heaps in the command's file, each in a slice of its own. `data` is the
// memory that holds them, before any wasm has used it.
#ifndef WS_HOST_NODE_ADDON_HEAPS_H
#define WS_HOST_NODE_ADDON_HEAPS_H

#include <stddef.h>
#include <stdint.h>

// Takes the first `used` bytes, and the tail after them. Gives the slice, or 0.
int64_t ws_heap_take(const char *path, uint8_t *data, size_t size, size_t used);

// What tells a heap from the others of its process.
typedef struct ws_heap_key_t {
  const void *guest;  // Where the guest's shared memory starts.
  uint64_t module;
} ws_heap_key_t;

// Gives all threads with the same key the same pages, but for those from `own_start` to `own_end`.
// Gives the slice for the first of them, -1 for the others, or 0.
int64_t ws_heap_share(const char *path, uint8_t *data, size_t size, size_t own_start,
                      size_t own_end, ws_heap_key_t key);

// Says that a new memory starts here.
void ws_heaps_forget(const void *guest);

#endif
