#include "sample/self/timer.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/os/clock.h"

// Older C libraries have the field but not its public name.
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static ws_status_t timer_failure(void) {
  return ws_system_error(errno, "cannot start the sampling timer");
}

ws_status_t ws_timer_start(ws_signal_handler_t *handler, uint64_t first, uint64_t period,
                           timer_t *out_timer) {
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigemptyset(&action.sa_mask);
  if (sigaction(SIGPROF, &action, NULL) != 0) return timer_failure();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPROF);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event.sigev_notify_thread_id = gettid();
  if (timer_create(CLOCK_MONOTONIC, &event, out_timer) != 0) return timer_failure();
  struct itimerspec times = {.it_interval = ws_timespec_of(period),
                             .it_value = ws_timespec_of(first)};
  if (timer_settime(*out_timer, TIMER_ABSTIME, &times, NULL) == 0) return WS_OK;
  ws_status_t status = timer_failure();
  timer_delete(*out_timer);
  return status;
}
