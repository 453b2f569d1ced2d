// Linear memories that wasmscope maps for Wasmtime, and so can read at any time.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORIES_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_MEMORIES_H

#include <wasmtime.h>

#include "base/status.h"

// Told of each new memory, which is still zero, and of its maximum in bytes. One that never grows
// stays at `start` for as long as its store lives.
typedef struct ws_memory_watcher_t {
  ws_status_t (*see)(void *context, uint8_t *start, size_t maximum);
  void *context;
} ws_memory_watcher_t;

// `watcher` must outlive the engine.
void ws_watch_memories(wasm_config_t *config, ws_memory_watcher_t *watcher);

#endif
