// Finds the callers in a tick's copy of the stack: by frame pointers in generated code, and by
// unwind tables in the host's own. It needs no bounds of the stack, which may be a fiber's.
#ifndef WS_SAMPLE_UNWIND_H
#define WS_SAMPLE_UNWIND_H

#include "sample/native.h"
#include "sample/stack.h"

// Fills in the steps and the end, for the trace's process and tick. `*out_met_unknown` says that it
// ended at an address outside all mappings and regions.
WS_MUST_USE ws_status_t ws_unwind(ws_native_files_t *files, ws_trace_t *trace,
                                  bool *out_met_unknown);

#endif
