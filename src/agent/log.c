#include "agent/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FULL_SIZE = 128 * 1024 };

ws_status_t ws_log_open(ws_log_t *log, int more_flags) {
  const char *path = ws_writer_text(&log->path);
  WS_TRY(ws_writer_status(&log->path));
  int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  log->descriptor = open(path, flags | more_flags, S_IRUSR | S_IWUSR);
  log->is_open = log->descriptor >= 0;
  if (log->is_open) return WS_OK;
  if (errno == ELOOP) return ws_error("%s: is a symbolic link, so it is left alone", path);
  return ws_system_error(errno, "%s: cannot open", path);
}

// Removes the last `size` bytes that were written, unless another writer's already follow them.
static bool take_back(int descriptor, size_t size) {
  struct stat file;
  off_t end = lseek(descriptor, 0, SEEK_CUR);
  return fstat(descriptor, &file) == 0 && file.st_size == end &&
         ftruncate(descriptor, end - (off_t)size) == 0;
}

// Gives an error number, or 0. A second write only learns why the first was short.
static int append(int descriptor, ws_bytes_t bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
    if (written > 0) {
      done += (size_t)written;
    } else if (written == 0 || errno != EINTR) {
      int error_number = written == 0 ? ENOSPC : errno;
      if (done) take_back(descriptor, done);
      return error_number;
    }
  }
  return 0;
}

// A write past the limit on file sizes raises SIGXFSZ, which would end the host.
static int append_without_signal(int descriptor, ws_bytes_t bytes) {
  sigset_t blocked;
  sigset_t before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  int error_number = append(descriptor, bytes);
  if (error_number == EFBIG) sigtimedwait(&blocked, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error_number;
}

ws_status_t ws_log_flush(ws_log_t *log) {
  if (log->pending.failed) {
    ws_writer_release(&log->pending);
    return ws_out_of_memory();
  }
  int error_number = append_without_signal(log->descriptor, ws_writer_bytes(&log->pending));
  log->pending.size = 0;
  return error_number ? ws_system_error(error_number, "%s: cannot write", ws_log_path(log)) : WS_OK;
}

ws_status_t ws_log_flush_if_full(ws_log_t *log) {
  return log->pending.size >= FULL_SIZE ? ws_log_flush(log) : WS_OK;
}

void ws_log_close(ws_log_t *log) {
  if (log->is_open) close(log->descriptor);
  log->is_open = false;
}

void ws_log_release(ws_log_t *log) {
  ws_log_close(log);
  ws_writer_release(&log->path);
  ws_writer_release(&log->pending);
}
