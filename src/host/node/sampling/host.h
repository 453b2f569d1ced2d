// Names the code of Node 20 and later, from V8's code events.
#ifndef WS_HOST_NODE_SAMPLING_HOST_H
#define WS_HOST_NODE_SAMPLING_HOST_H

#include "sample/host.h"

ws_host_create_t ws_node_host_create;

#endif
