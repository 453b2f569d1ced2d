#include "base/os/task.h"

#include "base/os/clock.h"

// Tells the waiter to look at its task. A signalfd will not do for waiting, because the kernel
// wakes its reader for every signal of the process, and so for every sample.
enum { WAKING_SIGNAL = SIGURG };

static sigset_t stop_signals(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < WS_COUNT_OF(numbers); i++) {
    struct sigaction current;
    sigaction(numbers[i], NULL, &current);
    if (current.sa_handler != SIG_IGN) sigaddset(&set, numbers[i]);
  }
  return set;
}

void ws_hold_stop_signals(void) {
  sigset_t set = stop_signals();
  pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void ws_release_stop_signals(void) {
  sigset_t set = stop_signals();
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void *work(void *argument) {
  ws_task_t *task = argument;
  task->work(task->context);
  task->is_finished = true;
  pthread_kill(task->waiter, WAKING_SIGNAL);
  return NULL;
}

static int create_thread(ws_task_t *task, size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = pthread_attr_setstacksize(&attributes, stack_size);
  if (!error) error = pthread_create(&task->thread, &attributes, work, task);
  pthread_attr_destroy(&attributes);
  return error;
}

ws_status_t ws_task_start(ws_task_t *task, size_t stack_size) {
  sigset_t waking;
  sigemptyset(&waking);
  sigaddset(&waking, WAKING_SIGNAL);
  pthread_sigmask(SIG_BLOCK, &waking, NULL);
  task->waiter = pthread_self();
  task->is_finished = false;
  int error = create_thread(task, stack_size);
  if (!error) return WS_OK;
  return ws_system_error(error, "cannot start a thread with a stack of %zu bytes", stack_size);
}

// The signal that came, or -1.
static int await_signal(sigset_t set, uint64_t nanoseconds) {
  struct timespec timeout = ws_timespec_of(nanoseconds);
  return sigtimedwait(&set, NULL, &timeout);
}

int ws_task_wait(ws_task_t *task, uint64_t nanoseconds) {
  sigset_t any = stop_signals();
  sigaddset(&any, WAKING_SIGNAL);
  int number = task->is_finished ? WAKING_SIGNAL : await_signal(any, nanoseconds);
  if (number == WAKING_SIGNAL) number = await_signal(stop_signals(), 0);
  if (number > 0) return number;
  if (!task->is_finished) return WS_TASK_RUNNING;
  pthread_join(task->thread, NULL);
  return WS_TASK_FINISHED;
}
