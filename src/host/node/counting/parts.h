// Gathers the counters of all threads of all processes, by module.
#ifndef WS_HOST_NODE_COUNTING_PARTS_H
#define WS_HOST_NODE_COUNTING_PARTS_H

#include "base/index.h"
#include "host/node/marks.h"

typedef struct ws_module_parts_t {
  WS_VECTOR(ws_bytes_t) parts;        // Each as ws_record_counts takes it.
  WS_VECTOR(ws_history_t) histories;  // For each part. Borrowed.
  uint64_t instance_count;
  bool is_cut_short;  // A thread may have been stopped while it ran the module.
} ws_module_parts_t;

typedef struct ws_node_parts_t {
  ws_module_parts_t *by_module;
  size_t module_count;
  const ws_node_marks_t *marks;
  ws_arena_t arena;
} ws_node_parts_t;

// The folder must be listed, and `counters` is its linked file. `ids` numbers the modules that are
// wanted. Release the parts also after a failure.
WS_MUST_USE ws_status_t ws_node_parts_read(const ws_node_folder_t *folder, int counters,
                                           const ws_key_set_t *ids, const ws_node_marks_t *marks,
                                           ws_node_parts_t *out_parts);
void ws_node_parts_release(ws_node_parts_t *parts);

#endif
