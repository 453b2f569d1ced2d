// The modules that the addon found in V8, read when a sample first leads to one.
#ifndef WS_HOST_NODE_SAMPLING_MODULES_H
#define WS_HOST_NODE_SAMPLING_MODULES_H

#include "host/node/folder.h"
#include "sample/host.h"

typedef struct ws_node_module_t {
  ws_binary_t *binary;  // NULL if it could not be read, as a note says.
  uint32_t id;          // In the recorder.
} ws_node_module_t;

// Set the first two, and leave the rest zero. It must outlive the recorder.
typedef struct ws_node_modules_t {
  const ws_host_options_t *options;
  const ws_node_folder_t *folder;
  ws_key_set_t hashes;
  WS_VECTOR(ws_node_module_t) all;  // By the ids of `hashes`.
} ws_node_modules_t;

// `hash` is an event's `module`.
WS_MUST_USE ws_status_t ws_node_modules_find(ws_node_modules_t *modules, uint64_t hash,
                                             ws_node_module_t *out_module);
void ws_node_modules_release(ws_node_modules_t *modules);

#endif
