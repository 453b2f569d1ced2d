#include "base/os/thread.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

typedef struct start_t {
  void *(*work)(void *);
  void *context;
  cpu_set_t allowed;
} start_t;

static int create(const pthread_attr_t *attributes, void *(*work)(void *), void *context,
                  pthread_t *out_thread) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(out_thread, attributes, work, context);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

ws_status_t ws_thread_start(void *(*work)(void *), void *context, pthread_t *out_thread) {
  int error = create(NULL, work, context, out_thread);
  return error ? ws_system_error(error, "cannot start a thread") : WS_OK;
}

static void *work_anywhere(void *argument) {
  start_t start = *(start_t *)argument;
  free(argument);
  (void)sched_setaffinity(0, sizeof start.allowed, &start.allowed);
  return start.work(start.context);
}

// On success, the thread frees `start`.
static bool start_elsewhere(start_t *start, pthread_t *out_thread) {
  int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof start->allowed, &start->allowed) != 0) return false;
  cpu_set_t others = start->allowed;
  CPU_CLR((size_t)own, &others);
  pthread_attr_t attributes;
  if (CPU_COUNT(&others) == 0 || pthread_attr_init(&attributes) != 0) return false;
  bool has_started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                     create(&attributes, work_anywhere, start, out_thread) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

// In a virtual machine, Linux often leaves a new thread waiting behind its creator for
// milliseconds, while other processors sleep.
bool ws_thread_start_beside(void *(*work)(void *), void *context, pthread_t *out_thread) {
  start_t *start = malloc(sizeof *start);
  if (start) *start = (start_t){.work = work, .context = context};
  if (start && start_elsewhere(start, out_thread)) return true;
  free(start);
  return create(NULL, work, context, out_thread) == 0;
}
