#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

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

// mkstemp would ignore the umask and the directory's default permissions.
static ws_status_t open_temporary(ws_output_t *output, const struct stat *existing) {
  int size = directory_size(output->target);
  uint64_t unique;
  if (getentropy(&unique, sizeof unique) != 0) return cannot_write(output, errno);
  char *temporary;
  if (asprintf(&temporary, "%.*s.wasmscope-%016" PRIx64, size, output->target, unique) < 0) {
    return ws_out_of_memory();
  }
  output->stream = fopen(temporary, "wxe");
  if (!output->stream) {
    ws_status_t status = cannot_write(output, errno);
    free(temporary);
    return status;
  }
  output->temporary = temporary;
  // Some file systems have no permissions to keep, which is no reason to fail.
  if (existing) (void)fchmod(fileno(output->stream), existing->st_mode & ACCESSPERMS);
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
  if (exists && access(path, W_OK) != 0) return cannot_write(output, errno);
  output->target = exists ? realpath(path, NULL) : follow_links(path);
  if (!output->target) return cannot_write(output, errno);
  return open_temporary(output, exists ? &existing : NULL);
}

ws_status_t ws_output_open(const char *path, ws_output_t *out_output) {
  if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
    *out_output = (ws_output_t){.stream = stdout, .name = "standard output"};
    return WS_OK;
  }
  *out_output = (ws_output_t){.name = path};
  ws_status_t status = open_named(path, out_output);
  return status ? ws_output_close(out_output, status) : WS_OK;
}

// Reports the first write that failed.
static ws_status_t flush(ws_output_t *output) {
  if (fflush(output->stream) == 0 && !ferror(output->stream)) return WS_OK;
  return cannot_write(output, errno ? errno : EIO);
}

static ws_status_t take_real_name(ws_output_t *output, const char *old_suffix) {
  if (!output->temporary) return WS_OK;
  if (old_suffix) {
    char old[PATH_MAX + NAME_MAX];
    (void)snprintf(old, sizeof old, "%s%s", output->target, old_suffix);
    if (rename(output->target, old) != 0 && errno != ENOENT) {
      return ws_system_error(errno, "%s: cannot keep the earlier file as %s", output->name, old);
    }
  }
  if (rename(output->temporary, output->target) != 0) return cannot_write(output, errno);
  free(output->temporary);
  output->temporary = NULL;
  return WS_OK;
}

ws_status_t ws_output_publish(ws_output_t *output, const char *old_suffix) {
  WS_TRY(flush(output));
  return take_real_name(output, old_suffix);
}

ws_status_t ws_output_close(ws_output_t *output, ws_status_t status) {
  if (output->stream) {
    if (!status) status = flush(output);
    if (output->stream != stdout && fclose(output->stream) != 0 && !status) {
      status = cannot_write(output, errno);
    }
  }
  if (!status) status = take_real_name(output, NULL);
  if (output->temporary) unlink(output->temporary);
  free(output->temporary);
  free(output->target);
  *output = (ws_output_t){0};
  return status;
}

ws_status_t ws_output_write_file(const char *path, ws_bytes_t bytes) {
  ws_output_t output;
  WS_TRY(ws_output_open(path, &output));
  if (bytes.size) (void)fwrite(bytes.data, 1, bytes.size, output.stream);
  return ws_output_close(&output, WS_OK);
}
