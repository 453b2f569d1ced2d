// Linear memories that wasmscope maps for Wasmtime, and so can read at any time.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORIES_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORIES_H

#include <stdatomic.h>
#include <wasmtime.h>

#include "base/status.h"

// Told of each new memory, which is still zero, and of its maximum in bytes. One that never grows
// stays at `start` for as long as its store lives.
typedef struct ws_memory_watcher_t {
  ws_status_t (*see)(void *context, uint8_t *start, size_t maximum);  // May be NULL.
  void *context;
  bool (*is_measured)(void *context, const wasm_memorytype_t *type);
  _Atomic uint64_t bytes;  // These two are of the memories that it chose.
  _Atomic size_t count;
} ws_memory_watcher_t;

// `watcher` must outlive the engine.
void ws_watch_memories(wasm_config_t *config, ws_memory_watcher_t *watcher);

#endif
