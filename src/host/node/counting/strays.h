// Finds the Node processes below this one that lack the preload, as when a script has overwritten
// NODE_OPTIONS. They leave no trace in the folder, so a thread looks through /proc. One that ends
// within two looks, which is less than Node takes to start, goes unnoticed.
#ifndef WS_HOST_NODE_COUNTING_STRAYS_H
#define WS_HOST_NODE_COUNTING_STRAYS_H

#include <stddef.h>

#include "base/status.h"

typedef struct ws_node_strays_t ws_node_strays_t;

// Before the command starts, with all signals blocked. `folder` holds the preload, and is borrowed.
WS_MUST_USE ws_status_t ws_node_strays_start(const char *folder, ws_node_strays_t **out_strays);

// Gives how many there were. Accepts NULL.
size_t ws_node_strays_stop(ws_node_strays_t *strays);

#endif
