// A trace from Chrome, which holds each profile in pieces among its other events.
#ifndef WS_INTEROP_V8_TRACE_H
#define WS_INTEROP_V8_TRACE_H

#include "interop/v8/data.h"
#include "interop/v8/json.h"

// Adds the threads of an array of events. Each has its profiles only where they do not overlap.
WS_MUST_USE ws_status_t ws_v8_add_trace(ws_v8_profile_t *profile, ws_json_list_t events);

#endif
