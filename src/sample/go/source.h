// Has the threads that run Go stopped for their ticks, so that those hold their goroutines' stacks.
#ifndef WS_SAMPLE_GO_SOURCE_H
#define WS_SAMPLE_GO_SOURCE_H

#include "sample/go/threads.h"
#include "sample/source.h"

// Wraps `*inout_source`, unless it fails. If that traces nothing itself, then ptrace takes over
// each thread that is asked for, where the kernel allows it.
WS_MUST_USE ws_status_t ws_go_wrap_source(ws_go_threads_t *threads, uint32_t rate,
                                          ws_queue_t *queue, ws_source_t **inout_source);

#endif
