// The threads that were seen to run Go. Only a thread that stands still shows its goroutine's
// stack, so the tracker asks here for a source to stop them. Zeroed, with its lock set up, it is
// empty.
#ifndef WS_SAMPLE_GO_THREADS_H
#define WS_SAMPLE_GO_THREADS_H

#include <pthread.h>
#include <stdatomic.h>

#include "sample/go/copy.h"

typedef struct ws_go_thread_t {
  pid_t process;
  pid_t thread;
  ws_go_layout_t layout;
} ws_go_thread_t;

typedef struct ws_go_threads_t {
  pthread_mutex_t lock;
  atomic_bool has_any;
  WS_VECTOR(ws_go_thread_t) asked;
} ws_go_threads_t;

// Any thread may call these two. The second gives false if none is left.
WS_MUST_USE ws_status_t ws_go_threads_add(ws_go_threads_t *threads, const ws_go_thread_t *thread);
bool ws_go_threads_take(ws_go_threads_t *threads, ws_go_thread_t *out_thread);

#endif
