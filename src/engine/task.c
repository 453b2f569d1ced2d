#include "engine/task.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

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
  eventfd_write(task->finished, 1);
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

static void close_descriptors(const ws_task_t *task) {
  if (task->signals >= 0) close(task->signals);
  if (task->finished >= 0) close(task->finished);
}

ws_status_t ws_task_start(ws_task_t *task, size_t stack_size) {
  sigset_t set = stop_signals();
  task->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
  task->finished = eventfd(0, EFD_CLOEXEC);
  int error = task->signals < 0 || task->finished < 0 ? errno : create_thread(task, stack_size);
  if (!error) return WS_OK;
  close_descriptors(task);
  return ws_system_error(error, "cannot start a thread with a stack of %zu bytes", stack_size);
}

int ws_task_wait(ws_task_t *task, uint64_t nanoseconds) {
  struct pollfd events[] = {{task->finished, POLLIN, 0}, {task->signals, POLLIN, 0}};
  struct timespec timeout = ws_timespec_of(nanoseconds);
  if (ppoll(events, WS_COUNT_OF(events), &timeout, NULL) <= 0) return WS_TASK_RUNNING;

  struct signalfd_siginfo received;
  if (read(task->signals, &received, sizeof received) > 0) return (int)received.ssi_signo;
  if (!events[0].revents) return WS_TASK_RUNNING;
  pthread_join(task->thread, NULL);
  close_descriptors(task);
  return WS_TASK_FINISHED;
}
