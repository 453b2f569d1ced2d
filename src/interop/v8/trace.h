// The traces that Chrome's Performance panel saves, which hold each thread's samples in pieces.
#ifndef WS_INTEROP_V8_TRACE_H
#define WS_INTEROP_V8_TRACE_H

#include <jansson.h>

#include "base/status.h"

// Gives the object `inout_threads` a member for each thread, in the form of a .cpuprofile.
WS_MUST_USE ws_status_t ws_v8_threads_of_trace(const json_t *events, json_t *inout_threads);

#endif
