#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os/parallel.h"

enum { START_SIZE = 4096 };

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

static ws_status_t no_room(const char *path) {
  return ws_status_prefix(ws_out_of_memory(), "%s", path);
}

ws_status_t ws_file_read_some(int descriptor, const char *path, size_t size,
                              ws_writer_t *inout_contents) {
  while (size > 0) {
    // Room grows with what has arrived, so a size from a damaged file allocates nothing.
    bool is_full = inout_contents->size == inout_contents->capacity;
    if (is_full && !ws_writer_reserve(inout_contents, START_SIZE)) return no_room(path);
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

// 0 unless it is a regular file.
static size_t size_of(int descriptor) {
  struct stat info;
  return fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
}

ws_status_t ws_file_check_size(int descriptor, const char *path, size_t read, size_t limit) {
  if (read <= limit && size_of(descriptor) <= limit) return WS_OK;
  return ws_error("%s: larger than the limit of %zu bytes", path, limit);
}

// Pieces are huge pages of the destination, so that no two threads clear the same one.
enum { PIECE_SIZE = 2 << 20 };

typedef struct pieces_t {
  int descriptor;
  off_t offset;
  uint8_t *data;
  size_t size;
  size_t lead;  // How much of the first piece lies before `data`.
} pieces_t;

static ws_status_t read_piece(const void *context, void *scratch, ws_batch_t batch) {
  (void)scratch;
  const pieces_t *pieces = context;
  size_t at = batch.first ? (size_t)batch.first * PIECE_SIZE - pieces->lead : 0;
  size_t end = (size_t)batch.end * PIECE_SIZE - pieces->lead;
  size_t size = (end < pieces->size ? end : pieces->size) - at;
  ssize_t got = pread(pieces->descriptor, pieces->data + at, size, pieces->offset + (off_t)at);
  return got == (ssize_t)size ? WS_OK : ws_error("a short read");
}

// Reads all of `size` bytes, for which there is room, or else none. Most of the time goes into
// clearing fresh memory, which each processor can do for itself.
static size_t read_in_threads(int descriptor, size_t size, ws_writer_t *contents) {
  size_t thread_count = ws_thread_count(size, 2 * (size_t)PIECE_SIZE);
  if (thread_count == 1) return 0;
  pieces_t pieces = {descriptor, lseek(descriptor, 0, SEEK_CUR), contents->data + contents->size,
                     size, (uintptr_t)(contents->data + contents->size) % PIECE_SIZE};
  ws_items_t items = {.count = (uint32_t)((pieces.lead + size - 1) / PIECE_SIZE + 1),
                      .batch_size = 1,
                      .thread_count = thread_count};
  ws_status_t status =
      ws_run_in_batches(items, (ws_batch_job_t){.work = read_piece, .context = &pieces});
  if (status || lseek(descriptor, (off_t)size, SEEK_CUR) < 0) size = 0;
  wasmscope_status_destroy(status);
  contents->size += size;
  return size;
}

ws_status_t ws_file_read_rest(int descriptor, const char *path, size_t limit, size_t read,
                              ws_writer_t *inout_contents) {
  WS_TRY(ws_file_check_size(descriptor, path, read, limit));
  size_t start = inout_contents->size - read, size = size_of(descriptor);
  size_t rest = size > read && size <= limit ? size - read : 0;
  if (!ws_writer_reserve(inout_contents, rest + 1)) return no_room(path);
  read += read_in_threads(descriptor, rest, inout_contents);
  WS_TRY(ws_file_read_some(descriptor, path, limit - read + 1, inout_contents));
  return ws_file_check_size(descriptor, path, inout_contents->size - start, limit);
}

ws_status_t ws_file_read(const char *path, size_t limit, ws_writer_t *inout_contents) {
  int descriptor = -1;
  WS_TRY(ws_file_open(path, &descriptor));
  ws_status_t status = ws_file_read_rest(descriptor, path, limit, 0, inout_contents);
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
  ws_status_t status = ws_file_read_rest(descriptor, path, limit, 0, inout_contents);
  close(descriptor);
  return status;
}

bool ws_file_identity(const char *path, uint64_t out_identity[2]) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return false;
  out_identity[0] = info.st_dev;
  out_identity[1] = info.st_ino;
  return true;
}

bool ws_is_same_file(const char *a, const char *b) {
  uint64_t first[2], second[2];
  return ws_file_identity(a, first) && ws_file_identity(b, second) &&
         memcmp(first, second, sizeof first) == 0;
}

bool ws_is_newer(const char *path, const char *other_path, unsigned seconds) {
  struct stat file, other;
  return stat(path, &file) == 0 && stat(other_path, &other) == 0 &&
         difftime(file.st_mtime, other.st_mtime) +
                 (double)(file.st_mtim.tv_nsec - other.st_mtim.tv_nsec) / 1e9 >
             seconds;
}
