// A source of ticks: it follows one process with all its threads and children, from outside.
// One thread opens and uses it. Those processes are let go when that thread ends.
#ifndef WS_SAMPLE_SOURCE_H
#define WS_SAMPLE_SOURCE_H

#include "sample/go/threads.h"
#include "sample/queue.h"

#define WS_NEVER UINT64_MAX

typedef struct ws_source_t ws_source_t;

// The first member of a source's own struct.
struct ws_source_t {
  int descriptor;  // When it is readable, `drain` is due. -1 for none.

  // Queues what has happened. Gives the time on CLOCK_MONOTONIC when it is due again.
  uint64_t (*drain)(ws_source_t *source);

  // Takes what waitpid has said of any thread, and gives the signal if the thread has thereby
  // stopped for job control, or else 0. NULL if the source traces nothing.
  int (*see_status)(ws_source_t *source, pid_t thread, int status);

  // Queues the rest, and releases the source.
  void (*close)(ws_source_t *source);

  // Until then a status is about to come. Sleeping would keep its thread stopped for longer.
  uint64_t awaits_status_until;

  bool traces_all;  // If not, `see_status` also gets the stops of a command that is not traced.
  bool reports_mappings;
  bool misses_kernel;  // It has no ticks for the time that threads spend in the kernel.
};

// The process must be a child that has yet to call exec. An error says why the kernel refuses.
typedef ws_status_t ws_source_open_t(pid_t process, uint32_t rate, ws_queue_t *queue,
                                     ws_source_t **out_source);

ws_source_open_t ws_perf_open;  // At a rate of 0 it gives all events but ticks.
ws_source_open_t ws_ptrace_open;

// A tracer of no thread so far, which gives only ticks, or NULL.
ws_source_t *ws_ptrace_open_beside(uint32_t rate, ws_queue_t *queue);
// For either kind of tracer: from now on, the thread's ticks have a copy of its goroutine. Nothing
// changes if it cannot be traced.
void ws_ptrace_watch_go(ws_source_t *source, const ws_go_thread_t *asked);

#endif
