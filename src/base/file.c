#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STREAM_STEP = 64 * 1024 };

ws_status_t ws_file_open(const char *path, int *out_descriptor) {
  int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) return ws_system_error(errno, "%s", path);
  struct stat info;
  if (fstat(descriptor, &info) == 0 && S_ISDIR(info.st_mode)) {
    close(descriptor);
    return ws_system_error(EISDIR, "%s", path);
  }
  *out_descriptor = descriptor;
  return WS_OK;
}

ws_status_t ws_file_read_some(int descriptor, const char *path, size_t size,
                              ws_writer_t *inout_contents) {
  while (size > 0) {
    // Room grows with what has arrived, so a size from a damaged file allocates nothing.
    if (!ws_writer_reserve(inout_contents, 1)) return ws_out_of_memory();
    size_t room = inout_contents->capacity - inout_contents->size;
    ssize_t got =
        read(descriptor, inout_contents->data + inout_contents->size, size < room ? size : room);
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return ws_system_error(errno, "%s", path);
    inout_contents->size += (size_t)got;
    size -= (size_t)got;
  }
  return WS_OK;
}

static ws_status_t too_large(const char *path, size_t limit) {
  return ws_error("%s: larger than the limit of %zu bytes", path, limit);
}

static ws_status_t read_whole(int descriptor, const char *path, size_t limit,
                              ws_writer_t *contents) {
  struct stat info;
  if (fstat(descriptor, &info) != 0) return ws_system_error(errno, "%s", path);
  size_t expected = S_ISREG(info.st_mode) ? (size_t)info.st_size : STREAM_STEP;
  if (S_ISREG(info.st_mode) && expected > limit) return too_large(path, limit);
  if (!ws_writer_reserve(contents, expected + 1)) return ws_out_of_memory();
  size_t before = contents->size;
  WS_TRY(ws_file_read_some(descriptor, path, limit + 1, contents));
  return contents->size - before > limit ? too_large(path, limit) : WS_OK;
}

ws_status_t ws_file_read(const char *path, size_t limit, ws_writer_t *inout_contents) {
  int descriptor = -1;
  WS_TRY(ws_file_open(path, &descriptor));
  ws_status_t status = read_whole(descriptor, path, limit, inout_contents);
  close(descriptor);
  return status;
}

ws_status_t ws_file_read_regular(const char *path, size_t limit, ws_writer_t *inout_contents) {
  // Merely opening a device or a pipe can block or have an effect, so look first.
  struct stat info;
  if (stat(path, &info) != 0) return ws_system_error(errno, "%s", path);
  if (!S_ISREG(info.st_mode)) return ws_error("%s: not a regular file", path);
  // Files under /proc claim to be empty and may never end.
  if (info.st_size == 0) return WS_OK;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return ws_system_error(errno, "%s", path);
  ws_status_t status = read_whole(descriptor, path, limit, inout_contents);
  close(descriptor);
  return status;
}

bool ws_is_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
