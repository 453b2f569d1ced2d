#include "recording/append.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/chunk.h"

// The header chunk, and the framing of the chunk after it.
enum {
  HEADER_SIZE = WS_CHUNK_FRAMING_SIZE + sizeof WS_CHUNK_MAGIC,
  START_SIZE = HEADER_SIZE + WS_CHUNK_FRAMING_SIZE,
};

static ws_status_t cannot_append(const char *path) {
  return ws_system_error(errno, "%s: cannot append", path);
}

static ws_status_t check_start(const char *path, int file) {
  uint8_t tag[WS_CHUNK_FIELD_SIZE];
  ssize_t size = pread(file, tag, sizeof tag, 0);
  if (size < 0) return cannot_append(path);
  if (memcmp(tag, ws_chunk_info[WS_CHUNK_HEADER].tag, (size_t)size) == 0) return WS_OK;
  return ws_error("%s: it is not a wasmscope recording, so --append cannot add to it", path);
}

ws_status_t ws_check_appendable(const char *path) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return errno == ENOENT ? WS_OK : cannot_append(path);
  ws_status_t status = check_start(path, file);
  close(file);
  return status;
}

static bool is_at(int file, const char *path) {
  struct stat own, named;
  return fstat(file, &own) == 0 && stat(path, &named) == 0 && own.st_dev == named.st_dev &&
         own.st_ino == named.st_ino;
}

// Appenders wait for one another with a record lock. A run that is writing the file holds the other
// kind, and may be waiting for this process to end.
static ws_status_t open_locked(const char *path, int *out_file) {
  for (;;) {
    int file = *out_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) return cannot_append(path);
    if (flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      return ws_error("%s: cannot append: a run without --append is still writing it", path);
    }
    (void)flock(file, LOCK_UN);
    while (fcntl(file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) != 0) {
      if (errno != EINTR) return cannot_append(path);
    }
    if (is_at(file, path)) return WS_OK;
    close(file);
  }
}

static bool write_at(int file, const uint8_t *bytes, size_t size, off_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(file, bytes + done, size - done, offset + (off_t)done);
    if (written < 0) return false;
    done += (size_t)written;
  }
  return true;
}

// The framing of a chunk that is one byte longer than all that is to follow, and so is cut off.
static void write_pending(ws_writer_t *start, uint32_t following) {
  ws_write_bytes(start, ws_bytes_of("pend"));
  const uint32_t fields[] = {1, following + 1, 1};
  for (size_t i = 0; i < WS_COUNT_OF(fields); i++) {
    ws_write_fixed(start, fields[i], WS_CHUNK_FIELD_SIZE);
  }
  if (start->failed) return;
  ws_bytes_t framing = {start->data + HEADER_SIZE, start->size - HEADER_SIZE};
  ws_write_fixed(start, ws_chunk_checksum(framing), WS_CHUNK_FIELD_SIZE);
}

// Part of a run could have counts without their code, which would spoil the whole file. So the
// true framing of the second chunk, which makes the rest readable, is written last.
static bool copy(int from, off_t size, int file, off_t end) {
  uint8_t start[START_SIZE];
  if (pread(from, start, sizeof start, 0) != (ssize_t)sizeof start) return false;
  ws_writer_t pending = {0};
  ws_write_bytes(&pending, (ws_bytes_t){start, HEADER_SIZE});
  write_pending(&pending, (uint32_t)(size - START_SIZE));
  bool is_whole = !pending.failed && write_at(file, pending.data, pending.size, end) &&
                  lseek(file, end + START_SIZE, SEEK_SET) >= 0;
  ws_writer_release(&pending);
  for (off_t offset = START_SIZE; is_whole && offset < size;) {
    is_whole = sendfile(file, from, &offset, INT32_MAX) > 0;
  }
  return is_whole && write_at(file, start + HEADER_SIZE, WS_CHUNK_FRAMING_SIZE, end + HEADER_SIZE);
}

static ws_status_t append(const char *path, int from, int file) {
  WS_TRY(check_start(path, file));
  struct stat added, earlier;
  if (fstat(from, &added) != 0 || fstat(file, &earlier) != 0) return cannot_append(path);
  if (added.st_size >= UINT32_MAX) return ws_error("%s: cannot append a run of 4 GB or more", path);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  ws_status_t status =
      copy(from, added.st_size, file, earlier.st_size) ? WS_OK : cannot_append(path);
  if (status && ftruncate(file, earlier.st_size) != 0) {
    status = ws_status_first(status, cannot_append(path));
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status;
}

ws_status_t ws_append_recording(const char *path, int descriptor) {
  int file;
  ws_status_t status = open_locked(path, &file);
  if (!status) status = append(path, descriptor, file);
  if (file >= 0 && close(file) != 0 && !status) status = cannot_append(path);
  return status;
}
