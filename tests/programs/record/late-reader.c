// A library to preload in wasmscope, whose reader then wakes late, as on a busy machine.
#include <pthread.h>
#include <unistd.h>

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                           const struct timespec *until) {
  (void)condition, (void)until;
  pthread_mutex_unlock(lock);
  usleep(300 * 1000);
  return pthread_mutex_lock(lock);
}
