// Some engines tell of code only after it has begun to run: V8 at times not before the running
// JavaScript returns. Samples in such code are held, with its addresses, until it has names.
#ifndef WS_SAMPLE_LATE_H
#define WS_SAMPLE_LATE_H

#include "sample/backlog.h"
#include "sample/host.h"

// Of one process. Zeroed, it is empty.
typedef struct ws_late_t {
  ws_host_t host;      // Its frames stand for places.
  ws_region_t region;  // Stands for all the code that has no name yet.
  ws_key_set_t places;
  size_t named_count;  // Of those, when the samples were last gone through.
  ws_backlog_t samples;
} ws_late_t;

// Before the trace is named. If it gives true, the sample must be added to `late->samples`.
bool ws_late_mark(ws_late_t *late, ws_trace_t *trace);

typedef struct ws_late_receiver_t {
  ws_status_t (*receive)(void *context, uint32_t thread, const ws_sample_t *sample);
  void *context;
} ws_late_receiver_t;

// Passes on the samples whose code has names by now, or at the last call all. It uses the stack.
WS_MUST_USE ws_status_t ws_late_resolve(ws_late_t *late, ws_process_t *process, bool is_last,
                                        ws_stack_t *stack, ws_late_receiver_t receiver);

void ws_late_release(ws_late_t *late);

#endif
