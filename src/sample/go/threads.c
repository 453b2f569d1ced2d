#include "sample/go/threads.h"

ws_status_t ws_go_threads_add(ws_go_threads_t *threads, const ws_go_thread_t *thread) {
  pthread_mutex_lock(&threads->lock);
  ws_status_t status = WS_PUSH(&threads->asked, *thread);
  threads->has_any = threads->asked.count > 0;
  pthread_mutex_unlock(&threads->lock);
  return status;
}

bool ws_go_threads_take(ws_go_threads_t *threads, ws_go_thread_t *out_thread) {
  if (!threads->has_any) return false;
  pthread_mutex_lock(&threads->lock);
  bool has_one = threads->asked.count > 0;
  if (has_one) *out_thread = threads->asked.items[--threads->asked.count];
  threads->has_any = threads->asked.count > 0;
  pthread_mutex_unlock(&threads->lock);
  return has_one;
}
