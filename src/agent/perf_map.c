#include "agent/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"

enum {
  SHORTEST_NAME = 3,      // perf ignores a line with a shorter one.
  START_TIME_FIELD = 22,  // Of /proc/PID/stat.
};

// Files are stamped by a clock that lags by up to a kernel tick.
#define STAMP_LAG (WS_NANOSECONDS_PER_SECOND / 50)

// On the real-time clock, or 0 if /proc does not say.
static uint64_t process_start_time(void) {
  char text[1024] = {0};
  int descriptor = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  ssize_t size = read(descriptor, text, sizeof text - 1);
  close(descriptor);
  // The second field is the command's name in parentheses, and may hold anything.
  const char *at = size > 0 ? strrchr(text, ')') : NULL;
  for (int field = 2; at && field < START_TIME_FIELD; field++) at = strchr(at + 1, ' ');
  if (!at) return 0;
  uint64_t tick = WS_NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
  uint64_t now = ws_clock_now(CLOCK_REALTIME);
  return now - ws_clock_now(CLOCK_BOOTTIME) + strtoull(at, NULL, 10) * tick;
}

// Whether a dead process with the same id wrote it.
static bool is_stale(const struct stat *file) {
  uint64_t written =
      (uint64_t)file->st_mtim.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)file->st_mtim.tv_nsec;
  return file->st_size > 0 && written + STAMP_LAG < process_start_time();
}

static ws_status_t claim(const ws_log_t *map) {
  const char *path = ws_log_path(map);
  struct stat file;
  if (fstat(map->descriptor, &file) != 0) return ws_system_error(errno, "%s", path);
  const char *fault = !S_ISREG(file.st_mode)     ? "is not a regular file"
                      : file.st_uid != geteuid() ? "belongs to another user"
                      : file.st_nlink > 1        ? "is a hard link"
                                                 : NULL;
  if (fault) return ws_error("%s: %s, so it is left alone", path, fault);
  if (is_stale(&file) && ftruncate(map->descriptor, 0) != 0) {
    return ws_system_error(errno, "%s: cannot remove the lines of an earlier process", path);
  }
  return WS_OK;
}

ws_status_t ws_perf_map_open(ws_log_t *map) {
  if (map->is_open) return WS_OK;
  ws_log_release(map);
  ws_write_format(&map->path, "/tmp/perf-%d.map", (int)getpid());
  WS_TRY(ws_log_open(map, 0));
  ws_status_t status = claim(map);
  if (status) ws_log_close(map);
  return status;
}

// A JIT that writes through a buffer can leave half a line, which would swallow the next.
static bool ends_inside_line(const ws_log_t *map) {
  off_t size = lseek(map->descriptor, 0, SEEK_END);
  char last = '\n';
  return size > 0 && pread(map->descriptor, &last, 1, size - 1) == 1 && last != '\n';
}

static void write_hex_field(ws_writer_t *line, uint64_t value) {
  uint8_t text[sizeof "0123456789abcdef"];
  size_t start = sizeof text;
  text[--start] = ' ';
  for (; value; value >>= 4) text[--start] = (uint8_t) "0123456789abcdef"[value & 15];
  ws_write_bytes(line, (ws_bytes_t){text + start, sizeof text - start});
}

ws_status_t ws_perf_map_announce(ws_log_t *map, const ws_code_batch_t *batch) {
  WS_TRY(ws_perf_map_open(map));
  ws_writer_t *lines = &map->pending;
  if (ends_inside_line(map)) ws_write_byte(lines, '\n');
  for (size_t i = 0; i < batch->codes.count; i++) {
    const wasmscope_code_t *code = &batch->codes.items[i];
    WS_TRY(ws_log_flush_if_full(map));
    write_hex_field(lines, (uintptr_t)code->address);
    write_hex_field(lines, code->code_size);
    size_t name_start = lines->size;
    ws_write_full_label(lines, batch->module_name, code->name);
    for (size_t size = lines->size - name_start; size < SHORTEST_NAME; size++) {
      ws_write_byte(lines, ' ');
    }
    ws_write_byte(lines, '\n');
  }
  return ws_log_flush(map);
}
