// The tracker finds mappings by itself, but it may be so far behind that generated code is gone by
// then. So each mapping is reported as soon as a thread is seen to run in it.
#ifndef WS_SAMPLE_PTRACE_MAPPINGS_H
#define WS_SAMPLE_PTRACE_MAPPINGS_H

#include "sample/queue.h"

// Before the tick is queued. `reported` holds the mappings that have been, and starts zeroed.
void ws_report_mapping_of(const ws_tick_t *tick, ws_process_t *reported, ws_queue_t *queue);

// After an exec: hosts know a program by its file, also if it ends before its first tick.
void ws_report_program(const ws_tick_t *ids, ws_queue_t *queue);

#endif
