// Turns a trace into the frames that users see.
#ifndef WS_SAMPLE_NAMING_H
#define WS_SAMPLE_NAMING_H

#include "sample/native.h"
#include "sample/stack.h"

#define WS_UNKNOWN_CODE_NAME "[unknown code]"

// Replaces the stack's frames, by at least one.
WS_MUST_USE ws_status_t ws_name_trace(ws_native_files_t *files, const ws_trace_t *trace,
                                      ws_stack_t *stack);

#endif
