// Most counts are solved from differences between counters, so counters read at different times
// would invent counts. The guest's own thread therefore copies them, in a signal handler.
#include "host/wasmtime/embedded/counts/snapshot.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>

#include "instrument/counters/data.h"

enum { COPY_SIGNAL = SIGPROF, END_CHUNK_ROOM = 256 };

typedef struct request_t {
  const ws_guest_t *guest;
  ws_snapshot_t *snapshot;
} request_t;

static _Atomic(request_t *) pending;
static sem_t copied;
static pthread_t guest_thread;

// The writers have room, so this allocates nothing.
static void copy_counters(int number) {
  (void)number;
  if (!pthread_equal(pthread_self(), guest_thread)) return;
  const request_t *request = atomic_exchange(&pending, NULL);
  if (!request) return;
  int error_number = errno;
  for (size_t i = 0; i < request->snapshot->count; i++) {
    ws_counters_copy(request->guest->instances.items[i].counts, &request->snapshot->items[i]);
  }
  sem_post(&copied);
  errno = error_number;
}

void ws_allow_snapshots(void) {
  guest_thread = pthread_self();
  sem_init(&copied, 0, 0);
  struct sigaction action = {.sa_handler = copy_counters, .sa_flags = SA_RESTART};
  sigaction(COPY_SIGNAL, &action, NULL);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, COPY_SIGNAL);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static ws_status_t take(const ws_guest_t *guest, pthread_t thread, ws_snapshot_t *snapshot) {
  WS_TRY(WS_RESIZE(snapshot, guest->instances.count));
  for (size_t i = 0; i < snapshot->count; i++) {
    ws_writer_t *data = &snapshot->items[i];
    data->size = 0;
    if (!ws_writer_reserve(data, guest->instances.items[i].counts.size + END_CHUNK_ROOM)) {
      return ws_out_of_memory();
    }
  }
  request_t request = {guest, snapshot};
  pending = &request;
  pthread_kill(thread, COPY_SIGNAL);
  while (sem_wait(&copied) != 0) continue;
  pending = NULL;
  return WS_OK;
}

ws_status_t ws_snapshot_take(ws_guest_t *guest, pthread_t thread, ws_snapshot_t *inout_snapshot) {
  pthread_mutex_lock(&guest->instances_lock);
  ws_status_t status = take(guest, thread, inout_snapshot);
  pthread_mutex_unlock(&guest->instances_lock);
  return status;
}

void ws_snapshot_release(ws_snapshot_t *snapshot) {
  for (size_t i = 0; i < snapshot->count; i++) ws_writer_release(&snapshot->items[i]);
  WS_RELEASE(snapshot);
}
