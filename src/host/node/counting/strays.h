// Finds the Node processes below this one that lack the preload, as when a script has overwritten
// NODE_OPTIONS, and other engines. They leave no trace in the folder. Perf events show them all,
// where the kernel allows those. A thread also looks through /proc, which alone misses one that is
// orphaned at once, or that ends within two looks.
#ifndef WS_HOST_NODE_COUNTING_STRAYS_H
#define WS_HOST_NODE_COUNTING_STRAYS_H

#include "host/node/counting/missing.h"
#include "sample/source.h"

typedef struct ws_node_strays_t ws_node_strays_t;

// Before the command starts, with all signals blocked. `folder` holds the preload, and is borrowed.
WS_MUST_USE ws_status_t ws_node_strays_start(const ws_node_folder_t *folder,
                                             ws_node_strays_t **out_strays);

// For the command's options, with the strays as the context. Without perf events it gives no
// source.
ws_status_t ws_node_strays_open_source(void *context, pid_t process, ws_source_t **out_source);

// Once the command has ended. Accepts NULL.
ws_node_missing_t ws_node_strays_stop(ws_node_strays_t *strays);

#endif
