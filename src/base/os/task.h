// Work on a thread of its own, so that the thread which waits for it can answer Ctrl-C.
#ifndef WS_BASE_OS_TASK_H
#define WS_BASE_OS_TASK_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

// Blocks SIGINT, SIGTERM and SIGHUP, unless they are ignored, for ws_task_wait to receive them.
// Call it before any thread exists.
void ws_hold_stop_signals(void);

// Lets a held signal, such as a second Ctrl-C, end the process.
void ws_release_stop_signals(void);

// Set `work` and `context`, and leave the rest zero.
typedef struct ws_task_t {
  void (*work)(void *context);
  void *context;
  pthread_t thread;
  pthread_t waiter;  // That which started it.
  atomic_bool is_finished;
} ws_task_t;

WS_MUST_USE ws_status_t ws_task_start(ws_task_t *task, size_t stack_size);

enum { WS_TASK_FINISHED = 0, WS_TASK_RUNNING = -1 };

// One of the above, or the number of the stop signal that came. It may return before the time is
// up. A finished task needs no clean-up.
int ws_task_wait(ws_task_t *task, uint64_t nanoseconds);

#endif
