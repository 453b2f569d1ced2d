#include "base/os/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_SIZE = PATH_MAX + NAME_MAX };

static ws_status_t cannot_write(const ws_output_t *output, int error_number) {
  return ws_system_error(error_number, "%s: cannot write", output->name);
}

// With its last slash.
static int directory_size(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

// realpath fails for a link to a file that is yet to be made.
static char *follow_links(const char *path) {
  enum { LINK_LIMIT = 40 };
  char *end = strdup(path);
  for (int i = 0; end && i < LINK_LIMIT; i++) {
    char text[PATH_MAX];
    int size = (int)readlink(end, text, sizeof text);
    if (size <= 0) break;
    char *link = end;
    int kept = text[0] == '/' ? 0 : directory_size(link);
    if (asprintf(&end, "%.*s%.*s", kept, link, size, text) < 0) end = NULL;
    free(link);
  }
  return end;
}

static int open_directory(const char *path, int flags) {
  char directory[NAME_SIZE];
  (void)snprintf(directory, sizeof directory, "%.*s.", directory_size(path), path);
  return open(directory, flags | O_CLOEXEC, DEFFILEMODE);
}

static bool choose_temporary(const char *target, char out_name[NAME_SIZE]) {
  uint64_t unique;
  if (getentropy(&unique, sizeof unique) != 0) return false;
  (void)snprintf(out_name, NAME_SIZE, "%.*s.wasmscope-%016" PRIx64, directory_size(target), target,
                 unique);
  return true;
}

// mkstemp would ignore the umask and the directory's default permissions.
static int create_file(const char *path) {
  return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

static ws_status_t open_nameless(ws_output_t *output, const struct stat *existing) {
  int descriptor = open_directory(output->target, O_TMPFILE | O_RDWR);
  char temporary[NAME_SIZE];
  // Some file systems, such as NFS, lack O_TMPFILE.
  if (descriptor < 0 && choose_temporary(output->target, temporary)) {
    descriptor = create_file(temporary);
    if (descriptor >= 0) unlink(temporary);
  }
  if (descriptor < 0) return cannot_write(output, errno);
  output->stream = fdopen(descriptor, "w");
  if (!output->stream) {
    close(descriptor);
    return ws_out_of_memory();
  }
  // Some file systems have no permissions to keep, which is no reason to fail.
  if (existing) (void)fchmod(descriptor, existing->st_mode & ACCESSPERMS);
  return WS_OK;
}

static ws_status_t open_named(const char *path, ws_output_t *output) {
  struct stat existing;
  bool exists = stat(path, &existing) == 0;
  if (!exists && (errno != ENOENT || !path[0])) return cannot_write(output, errno);
  if (exists && !S_ISREG(existing.st_mode)) {
    output->stream = fopen(path, "we");
    return output->stream ? WS_OK : cannot_write(output, errno);
  }
  // Another run may be renaming the file just now.
  if (exists && access(path, W_OK) != 0 && errno != ENOENT) return cannot_write(output, errno);
  output->target = realpath(path, NULL);
  if (!output->target && errno == ENOENT) output->target = follow_links(path);
  if (!output->target) return cannot_write(output, errno);
  return open_nameless(output, exists ? &existing : NULL);
}

static bool is_standard_output(const char *path) {
  return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

ws_status_t ws_output_open(const char *path, ws_output_t *out_output) {
  if (is_standard_output(path)) {
    *out_output = (ws_output_t){.stream = stdout, .name = "standard output"};
    return WS_OK;
  }
  *out_output = (ws_output_t){.name = path};
  ws_status_t status = open_named(path, out_output);
  return status ? ws_output_close(out_output, status) : WS_OK;
}

bool ws_output_would_be_nameless(const char *path) {
  struct stat existing;
  return !is_standard_output(path) && (stat(path, &existing) != 0 || S_ISREG(existing.st_mode));
}

// Reserving more than is needed must not run into a limit on the size of files.
void ws_output_expect_much(ws_output_t *output) {
  struct rlimit limit;
  output->reserves_blocks = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

// If it fails, the writes will say whether that matters.
static void reserve_blocks(ws_output_t *output) {
  enum { STEP = 4 << 20 };
  uint64_t start = output->reserved_size;
  if (!output->reserves_blocks || output->written_size <= start) return;
  output->reserved_size = output->written_size + STEP;
  output->reserves_blocks = fallocate(fileno(output->stream), FALLOC_FL_KEEP_SIZE, (off_t)start,
                                      (off_t)(output->reserved_size - start)) == 0;
}

void ws_output_write_at(ws_output_t *output, uint64_t offset, ws_bytes_t bytes) {
  if (offset + bytes.size > output->written_size) output->written_size = offset + bytes.size;
  reserve_blocks(output);
  for (size_t done = 0; done < bytes.size && !output->write_error;) {
    ssize_t size = pwrite(fileno(output->stream), bytes.data + done, bytes.size - done,
                          (off_t)(offset + done));
    if (size > 0) done += (size_t)size;
    if (size == 0 || (size < 0 && errno != EINTR)) output->write_error = size ? errno : EIO;
  }
}

// Reports the first write that failed.
static ws_status_t flush(ws_output_t *output) {
  if (output->write_error) return cannot_write(output, output->write_error);
  bool has_spare_blocks = output->reserved_size > output->written_size;
  if (has_spare_blocks && ftruncate(fileno(output->stream), (off_t)output->written_size) != 0) {
    return cannot_write(output, errno);
  }
  if (fflush(output->stream) == 0 && !ferror(output->stream)) return WS_OK;
  return cannot_write(output, errno ? errno : EIO);
}

ws_status_t ws_output_sync(ws_output_t *output) {
  WS_TRY(flush(output));
  // Pipes and some file systems have nothing to wait for.
  if (fdatasync(fileno(output->stream)) == 0 || errno == EINVAL) return WS_OK;
  return cannot_write(output, errno);
}

// For a file that cannot be linked. The stream goes on in the copy.
static bool copy_to(int descriptor, const char *path) {
  struct stat info;
  int copy = fstat(descriptor, &info) == 0 ? create_file(path) : -1;
  if (copy < 0) return false;
  (void)fchmod(copy, info.st_mode & ACCESSPERMS);
  off_t offset = 0;
  while (sendfile(copy, descriptor, &offset, INT32_MAX) > 0) continue;
  bool copied = offset == info.st_size && dup3(copy, descriptor, O_CLOEXEC) >= 0;
  int error_number = errno;
  copied &= close(copy) == 0;
  if (!copied) unlink(path);
  errno = error_number;
  return copied;
}

typedef struct own_path_t {
  char text[32];
} own_path_t;

// It leads to the file even if that has no name.
static own_path_t path_of_descriptor(int descriptor) {
  own_path_t path;
  (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
  return path;
}

static bool link_to(int descriptor, const char *path) {
  return linkat(AT_FDCWD, path_of_descriptor(descriptor).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ==
         0;
}

static bool is_at(const ws_output_t *output, const char *path) {
  struct stat own, named;
  return output && fstat(fileno(output->stream), &own) == 0 && stat(path, &named) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

// It follows from the file, so that its writer can find it after another process has moved it.
static void name_aside(const char *target, int descriptor, char out_name[NAME_SIZE]) {
  struct stat info = {0};
  (void)fstat(descriptor, &info);
  (void)snprintf(out_name, NAME_SIZE, "%s" WS_ASIDE_SUFFIX "%ju", target, (uintmax_t)info.st_ino);
}

static void remove_aside(const ws_output_t *output) {
  char aside[NAME_SIZE];
  name_aside(output->target, fileno(output->stream), aside);
  if (is_at(output, aside)) unlink(aside);
}

// Renaming over a file makes ext4 start to write the other one out, and the caller wait for that.
// In two steps it does not, and a kill between them costs only the file that was to go.
static bool move_over(const char *from, const char *to) {
  if (access(from, F_OK) != 0) return false;
  unlink(to);
  return rename(from, to) == 0;
}

// A file that is still being written is locked, and is never replaced.
static ws_status_t make_room(const ws_output_t *output) {
  char kept[NAME_SIZE] = "";
  int holder = open(output->target, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (holder >= 0 && flock(holder, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    name_aside(output->target, holder, kept);
  } else if (output->old_suffix) {
    (void)snprintf(kept, sizeof kept, "%s%s", output->target, output->old_suffix);
  }
  if (holder >= 0) close(holder);
  if (!*kept || move_over(output->target, kept) || errno == ENOENT) return WS_OK;
  return ws_system_error(errno, "%s: cannot keep the earlier file as %s", output->name, kept);
}

static ws_status_t take_name(ws_output_t *output, const ws_output_t *draft, bool is_final) {
  if (is_at(output, output->target)) return WS_OK;
  int descriptor = fileno(output->stream);
  char temporary[NAME_SIZE], aside[NAME_SIZE];
  if (!choose_temporary(output->target, temporary) ||
      !(link_to(descriptor, temporary) || copy_to(descriptor, temporary))) {
    return cannot_write(output, errno);
  }
  if (!is_final) (void)flock(descriptor, LOCK_EX | LOCK_NB);
  remove_aside(output);
  name_aside(output->target, descriptor, aside);
  bool replaces_draft = is_at(draft, output->target);
  bool stays_aside = draft && !replaces_draft && !is_final;
  ws_status_t status = replaces_draft || stays_aside ? WS_OK : make_room(output);
  if (!status && rename(temporary, stays_aside ? aside : output->target) != 0) {
    status = cannot_write(output, errno);
  }
  // What is worth keeping when it is old is worth keeping now.
  if (status && output->old_suffix && rename(temporary, aside) == 0) {
    ws_status_t cause = status;
    status = ws_error("%s; the new one is %s", wasmscope_status_message(cause), aside);
    wasmscope_status_destroy(cause);
  }
  if (status) unlink(temporary);
  if (!status && draft) remove_aside(draft);
  return status;
}

// Lets one process rename at a time. The wait is bounded, since any program can hold this lock.
static int lock_directory(const char *target) {
  enum { TRIES = 1000, MICROSECONDS = 1000 };
  int directory = open_directory(target, O_RDONLY);
  for (int i = 0; directory >= 0 && i < TRIES; i++) {
    if (flock(directory, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    usleep(MICROSECONDS);
  }
  return directory;
}

static bool destroys_data(const ws_output_t *output) {
  struct stat replaced;
  return !output->old_suffix && !output->replaces_copy && stat(output->target, &replaced) == 0 &&
         replaced.st_size > 0 && !is_at(output, output->target);
}

static ws_status_t publish(ws_output_t *output, const ws_output_t *draft, bool is_final) {
  WS_TRY(flush(output));
  if (!output->target || output->is_finished) return WS_OK;
  // The rename can reach the disk before the data, and a power cut would then leave neither file.
  if (!draft && destroys_data(output)) WS_TRY(ws_output_sync(output));
  // NFS reports a failed write only when a descriptor is closed.
  int copy = fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0);
  if (copy >= 0 && close(copy) != 0) return cannot_write(output, errno);
  int directory = output->old_suffix ? lock_directory(output->target) : -1;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  ws_status_t status = take_name(output, draft, is_final);
  if (is_final) (void)flock(fileno(output->stream), LOCK_UN);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (directory >= 0) close(directory);
  output->is_finished = is_final && !status;
  return status;
}

ws_status_t ws_output_publish(ws_output_t *output, const ws_output_t *draft) {
  return publish(output, draft, false);
}

ws_status_t ws_output_finish(ws_output_t *output, const ws_output_t *draft) {
  return publish(output, draft, true);
}

void ws_output_withdraw(const ws_output_t *output) {
  if (!output->target) return;
  if (is_at(output, output->target)) unlink(output->target);
  remove_aside(output);
}

int ws_output_open_early(const ws_output_t *output) {
  if (!output->target) return -1;
  return open(path_of_descriptor(fileno(output->stream)).text, O_RDONLY | O_CLOEXEC);
}

int ws_output_reopen(const ws_output_t *output) {
  if (!output->is_finished || lseek(fileno(output->stream), 0, SEEK_SET) != 0) return -1;
  return fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0);
}

ws_status_t ws_output_close(ws_output_t *output, ws_status_t status) {
  if (output->stream) {
    if (!status) status = ws_output_finish(output, NULL);
    if (output->stream != stdout && fclose(output->stream) != 0 && !status) {
      status = cannot_write(output, errno);
    }
  }
  free(output->target);
  *output = (ws_output_t){0};
  return status;
}

ws_status_t ws_output_write_file(const char *path, ws_bytes_t bytes) {
  return ws_output_replace_file(path, bytes, false);
}

ws_status_t ws_output_replace_file(const char *path, ws_bytes_t bytes, bool keeps_old) {
  ws_output_t output;
  WS_TRY(ws_output_open(path, &output));
  if (keeps_old) output.old_suffix = WS_OLD_SUFFIX;
  if (bytes.size) (void)fwrite(bytes.data, 1, bytes.size, output.stream);
  return ws_output_close(&output, WS_OK);
}
