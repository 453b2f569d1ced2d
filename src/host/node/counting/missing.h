// The processes of a command whose wasm is not counted, or not to its end.
#ifndef WS_HOST_NODE_COUNTING_MISSING_H
#define WS_HOST_NODE_COUNTING_MISSING_H

#include <sys/types.h>

#include "host/node/folder.h"

typedef struct ws_node_missing_t {
  size_t stray_count;  // Nodes without the preload.
  const char *engine;  // Another one that ran, or NULL.
  size_t idle_count;   // Nodes that have outlived the command, and had loaded no wasm by then.
  size_t busy_count;   // Those that had.
} ws_node_missing_t;

// The engine or browser that a process is, if it has mapped the program or library at this path.
// NULL for Node, and for one that only starts other commands. `text` is working memory.
const char *ws_other_engine_at(const char *path, pid_t id, ws_writer_t *text);

// Both are false for a process that has ended.
bool ws_process_is_node(pid_t id);
bool ws_process_has_preload(const ws_node_folder_t *folder, pid_t id, ws_writer_t *text);

// Once the command has ended: sets the last two counts.
void ws_node_find_survivors(const ws_node_folder_t *folder, ws_node_missing_t *missing);

#endif
