#include "host/wasmtime/embedded/guest/files.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/clock.h"

// The start of the private wasi_config_t: a Rust vector of directories, and then the setting.
typedef struct file_settings_t {
  size_t capacity;
  const void *directories;
  size_t count;
  uint8_t allow_blocking_current_thread;
} file_settings_t;

_Static_assert(WASMTIME_VERSION_MAJOR == 48, "check file_settings_t against this version");

static file_settings_t settings_of(const wasi_config_t *config) {
  file_settings_t settings;
  memcpy(&settings, config, sizeof settings);
  return settings;
}

// Another compiler may order the fields otherwise, so watch a directory being added.
static bool has_known_layout(const char *directory) {
  wasi_config_t *trial = wasi_config_new();
  file_settings_t before = settings_of(trial);
  bool is_added = wasi_config_preopen_dir(trial, directory, ".", false);
  file_settings_t after = settings_of(trial);
  wasi_config_delete(trial);
  return is_added && before.capacity == 0 && before.count == 0 && after.capacity > 0 &&
         after.count == 1 && after.directories != before.directories &&
         after.allow_blocking_current_thread == 0;
}

void ws_keep_files_on_guest_thread(wasi_config_t *config, const char *directory) {
  if (!has_known_layout(directory)) return;
  ((uint8_t *)config)[offsetof(file_settings_t, allow_blocking_current_thread)] = 1;
}

// With that setting the guest also sleeps on its own thread, and after each of the sampler's
// signals goes on with the time that was left, which loses what the signal took. This takes the
// place of the C library's function, and keeps to a deadline.
__attribute__((visibility("default"))) int clock_nanosleep(clockid_t clock_id, int flags,
                                                           const struct timespec *req,
                                                           struct timespec *rem) {
  (void)rem;
  struct timespec deadline = *req;
  if (!(flags & TIMER_ABSTIME)) {
    struct timespec now;
    clock_gettime(clock_id, &now);
    deadline.tv_nsec += now.tv_nsec;
    time_t whole = now.tv_sec + deadline.tv_nsec / (long)WS_NANOSECONDS_PER_SECOND;
    deadline.tv_nsec %= (long)WS_NANOSECONDS_PER_SECOND;
    if (__builtin_add_overflow(req->tv_sec, whole, &deadline.tv_sec)) deadline = *req;
  }
  while (syscall(SYS_clock_nanosleep, clock_id, TIMER_ABSTIME, &deadline, NULL) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}
