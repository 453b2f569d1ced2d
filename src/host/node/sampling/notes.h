// What a reader of Node's samples must know about them.
#ifndef WS_HOST_NODE_SAMPLING_NOTES_H
#define WS_HOST_NODE_SAMPLING_NOTES_H

#include "host/node/sampling/bodies.h"

// The folder must be listed. `unlogged_count` is of the Node processes that had no code log.
WS_MUST_USE ws_status_t ws_node_add_notes(const ws_host_options_t *options,
                                          ws_node_folder_t *folder, const ws_node_bodies_t *bodies,
                                          size_t unlogged_count);

#endif
