#include "sample/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/clock.h"

enum {
  PIECE_SIZE = 4096,
  FIELDS_FROM_STATE_TO_KERNEL_TIME = 12,
  FIELDS_FROM_THERE_TO_PROCESSOR = 24
};

int ws_proc_open(pid_t thread, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread, thread, name);
  return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_again(int descriptor, char *text, size_t capacity) {
  ssize_t size = pread(descriptor, text, capacity - 1, 0);
  if (size > 0) text[size] = 0;
  return size > 0;
}

static char *skip_field(char *at) {
  at += strcspn(at, " ");
  return at + strspn(at, " ");
}

const char *ws_proc_link(pid_t thread, const char *name, char *path, size_t size) {
  char link[64];
  snprintf(link, sizeof link, "/proc/%d/%s", thread, name);
  ssize_t length = readlink(link, path, size - 1);
  path[length > 0 ? length : 0] = 0;
  return path;
}

bool ws_proc_read_state(int descriptor, ws_thread_state_t *out_state) {
  char text[1024];
  if (!read_again(descriptor, text, sizeof text)) return false;
  char *name = strchr(text, '(');
  char *at = strrchr(text, ')');
  if (!name || !at) return false;
  snprintf(out_state->name, sizeof out_state->name, "%.*s", (int)(at - name - 1), name + 1);
  at = skip_field(at);
  out_state->is_running = *at == 'R';
  for (int i = 0; i < FIELDS_FROM_STATE_TO_KERNEL_TIME; i++) at = skip_field(at);
  out_state->kernel_time =
      strtoull(at, NULL, 10) * (WS_NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
  for (int i = 0; i < FIELDS_FROM_THERE_TO_PROCESSOR; i++) at = skip_field(at);
  out_state->processor = (int)strtol(at, NULL, 10);
  return true;
}

bool ws_proc_read_time(int descriptor, ws_thread_time_t *out_time) {
  char text[96];
  if (!read_again(descriptor, text, sizeof text)) return false;
  out_time->cpu_time = strtoull(text, NULL, 10);
  out_time->queued_time = strtoull(skip_field(text), NULL, 10);
  out_time->turns = strtoull(skip_field(skip_field(text)), NULL, 10);
  return true;
}

char *ws_proc_read(pid_t thread, const char *name, ws_writer_t *text) {
  static char nothing[1];
  text->size = 0;
  int descriptor = ws_proc_open(thread, name);
  for (ssize_t size = 1; descriptor >= 0 && size > 0 && ws_writer_reserve(text, PIECE_SIZE);) {
    size = read(descriptor, text->data + text->size, PIECE_SIZE);
    if (size > 0) text->size += (size_t)size;
  }
  if (descriptor >= 0) close(descriptor);
  ws_write_byte(text, 0);
  return text->failed ? nothing : (char *)text->data;
}

uint64_t ws_proc_number(const char *text, const char *label, int base) {
  const char *line = strstr(text, label);
  return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

// START-END PERMISSIONS OFFSET DEVICE INODE PATH
bool ws_proc_next_mapping(char **inout_text, ws_mapping_t *out_mapping) {
  for (char *line; (line = strsep(inout_text, "\n"));) {
    char *permissions = skip_field(line);
    if (strcspn(permissions, "x ") != 2) continue;
    char *offset = skip_field(permissions);
    char *inode = skip_field(skip_field(offset));
    out_mapping->start = strtoull(line, &line, 16);
    out_mapping->size = strtoull(line + 1, NULL, 16) - out_mapping->start;
    out_mapping->file_offset = strtoull(offset, NULL, 16);
    out_mapping->inode = strtoull(inode, NULL, 10);
    out_mapping->path = skip_field(inode);
    return true;
  }
  return false;
}
