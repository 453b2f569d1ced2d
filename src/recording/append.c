#include "recording/append.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/writer.h"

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

// A recording of nothing but the ticket. False if the file stays as it was.
static bool write_ticket(int file, off_t end, uint64_t number, bool is_awaited, off_t *out_end) {
  ws_chunk_writer_t writer = {0};
  ws_put_header(&writer);
  ws_write_ticket(&writer.chunks, number, is_awaited);
  ws_put_end(&writer, &(ws_run_t){0});
  bool is_whole =
      !writer.chunks.failed && write_at(file, writer.chunks.data, writer.chunks.size, end);
  *out_end = end + (off_t)writer.chunks.size;
  ws_chunk_writer_release(&writer);
  return is_whole || ftruncate(file, end) != 0;
}

// The size of the locked file, or -1 if it cannot be added to.
static off_t open_to_end(const char *path, int *out_file) {
  ws_status_t status = open_locked(path, out_file);
  if (!status) status = check_start(path, *out_file);
  off_t end = status ? -1 : lseek(*out_file, 0, SEEK_END);
  wasmscope_status_destroy(status);
  return end;
}

static void remove_file(const char *path) {
  char *target = realpath(path, NULL);
  if (target) unlink(target);
  free(target);
}

ws_announcement_t ws_announce_run(const char *path, uint64_t number) {
  ws_announcement_t announcement = {.number = number, .made_file = access(path, F_OK) != 0};
  int file;
  off_t start = announcement.start = open_to_end(path, &file);
  announcement.is_made = start >= 0 && write_ticket(file, start, number, true, &announcement.end);
  if (!announcement.is_made && announcement.made_file && start == 0) remove_file(path);
  if (file >= 0) close(file);
  return announcement;
}

// The file may be another by now, of any size.
static bool holds_ticket(int file, const ws_announcement_t *announcement) {
  enum { SIZE_LIMIT = 64 };
  ws_writer_t ticket = {0};
  ws_write_ticket(&ticket, announcement->number, true);
  uint8_t found[SIZE_LIMIT];
  ssize_t size = pread(file, found, sizeof found, announcement->start + HEADER_SIZE);
  bool is_there = size > 0 && !ticket.failed &&
                  ws_bytes_start_with((ws_bytes_t){found, (size_t)size}, ws_writer_bytes(&ticket));
  ws_writer_release(&ticket);
  return is_there;
}

void ws_call_off_run(const char *path, const ws_announcement_t *announcement) {
  if (!announcement->is_made || access(path, F_OK) != 0) return;
  int file;
  off_t end = open_to_end(path, &file);
  if (end >= 0 && holds_ticket(file, announcement)) {
    if (end != announcement->end || ftruncate(file, announcement->start) != 0) {
      (void)write_ticket(file, end, announcement->number, false, &end);
    } else if (announcement->made_file && announcement->start == 0) {
      remove_file(path);
    }
  }
  if (file >= 0) close(file);
}
