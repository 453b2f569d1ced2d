// A thread that makes the counting copies that the preload asks for.
//
// A request is a module's ID and then '1' if Node has multiple memories or else '0'. The answer,
// a copy of instrument/hosted_copy.h, is added to the file "answers".
#ifndef WS_HOST_NODE_COUNTING_INSTRUMENTER_H
#define WS_HOST_NODE_COUNTING_INSTRUMENTER_H

#include "host/node/counting/last_module.h"
#include "instrument/options.h"

typedef struct ws_node_instrumenter_t ws_node_instrumenter_t;

// `folder`, `last` and what `heap` refers to must outlive the instrumenter.
WS_MUST_USE ws_status_t ws_node_instrumenter_start(const char *folder, ws_count_kind_t kind,
                                                   ws_heap_options_t heap, struct ws_guide_t *guide,
                                                   ws_last_module_t *last,
                                                   ws_node_instrumenter_t **out_instrumenter);
// Accepts NULL.
void ws_node_instrumenter_stop(ws_node_instrumenter_t *instrumenter);

#endif
