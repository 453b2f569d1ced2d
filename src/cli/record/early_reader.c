#include "cli/record/early_reader.h"

#include <semaphore.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "interop/open.h"

enum { INTERVAL = 100 * 1000 * 1000 };

struct ws_early_reader_t {
  ws_stream_t stream;
  pthread_t thread;
  sem_t ended;
  bool has_seen_end;
  ws_profile_t *profile;
};

static bool wait_for_more(void *context) {
  ws_early_reader_t *reader = context;
  if (reader->has_seen_end) return false;
  struct timespec until = ws_timespec_of(ws_clock_now(CLOCK_MONOTONIC) + INTERVAL);
  reader->has_seen_end = sem_clockwait(&reader->ended, CLOCK_MONOTONIC, &until) == 0;
  return true;
}

// Whoever reads the file again meets the same failure, and reports it.
static void *read_profile(void *context) {
  ws_early_reader_t *reader = context;
  wasmscope_status_destroy(
      ws_profile_read(&reader->stream, &(ws_open_options_t){0}, &reader->profile));
  return NULL;
}

ws_early_reader_t *ws_early_reader_start(const char *path, int descriptor) {
  if (descriptor < 0) return NULL;
  ws_early_reader_t *reader = calloc(1, sizeof *reader);
  if (reader) {
    reader->stream = (ws_stream_t){path, descriptor, .is_own = true, .wait_for_more = wait_for_more,
                                   .context = reader};
    sem_init(&reader->ended, 0, 0);
    ws_status_t failure = ws_thread_start(read_profile, reader, &reader->thread);
    if (!failure) return reader;
    wasmscope_status_destroy(failure);
  }
  free(reader);
  close(descriptor);
  return NULL;
}

ws_profile_t *ws_early_reader_finish(ws_early_reader_t *reader) {
  if (!reader) return NULL;
  sem_post(&reader->ended);
  pthread_join(reader->thread, NULL);
  ws_profile_t *profile = reader->profile;
  sem_destroy(&reader->ended);
  free(reader);
  return profile;
}
