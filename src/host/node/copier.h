// A thread that makes the counting copies that the preload asks for.
//
// A request is a module's ID and then '1' if Node has multiple memories or else
// '0'. The answer is a file in the folder. A copy ends with the custom section "wasmscope.origin",
// whose JSON js/node/counters.js describes.
#ifndef WS_HOST_NODE_COPIER_H
#define WS_HOST_NODE_COPIER_H

#include "base/status.h"
#include "recording/module_counts.h"

typedef struct ws_copier_t ws_copier_t;

// `folder` must outlive the copier.
WS_MUST_USE ws_status_t ws_copier_start(const char *folder, ws_count_kind_t kind,
                                        ws_copier_t **out_copier);
// Accepts NULL.
void ws_copier_stop(ws_copier_t *copier);

#endif
