#include "base/os/thread.h"

#include <signal.h>

ws_status_t ws_thread_start(void *(*work)(void *), void *context, pthread_t *out_thread) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(out_thread, NULL, work, context);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error ? ws_system_error(error, "cannot start a thread") : WS_OK;
}
