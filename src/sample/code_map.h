// The map from addresses to the code that engines have generated in one process.
#ifndef WS_SAMPLE_CODE_MAP_H
#define WS_SAMPLE_CODE_MAP_H

#include "base/bytes.h"
#include "base/status.h"

// Generated code that keeps frame pointers: one function, or a whole image of them.
typedef struct ws_region_t {
  uint64_t start;
  uint64_t size;           // Not 0.
  struct ws_host_t *host;  // Which names its frames.
  bool is_wasm;            // Rather than JavaScript, or a stub of the engine.
  bool is_stub;            // It may run without a frame of its own, anywhere in it.
  bool is_worth_scanning;  // Its host has `find_live_frame`.
  // A copy of the code, or NULL to have it read from the process. From it the unwinder sees
  // whether the innermost frame is still being built, or already gone.
  const uint8_t *code;
  uint32_t frameless_size;  // So many bytes at its start run before it has a frame.
  void *data;               // These two are the host's own.
  uint64_t id;
} ws_region_t;

// Zeroed, it is empty.
typedef struct ws_code_map_t {
  void *tree;
  struct ws_code_answer_t *answers;  // Recent ones, which a search changes.
  uint64_t version;
  bool has_wasm;           // Now or earlier. A host may also set it.
  bool is_worth_scanning;  // It has had such a region.
  // A host sets this if it may hear of code only after that has run. It then gets a last tick,
  // without registers, at the end of the process, and must name steps without their neighbours.
  struct ws_host_t *late_host;
} ws_code_map_t;

// Copies the region, but not what it points to. Those that it overlaps are removed, whole.
WS_MUST_USE ws_status_t ws_code_map_add(ws_code_map_t *map, const ws_region_t *region);

// Removes each region that overlaps the range.
void ws_code_map_remove(ws_code_map_t *map, uint64_t start, uint64_t size);

// NULL if there is none. It is valid until it is removed, and its `data` and `id` may be changed.
ws_region_t *ws_code_map_find(const ws_code_map_t *map, uint64_t address);

void ws_code_map_release(ws_code_map_t *map);

#endif
