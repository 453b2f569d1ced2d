// A file that grows only by whole records. A zeroed log is closed.
#ifndef WS_AGENT_LOG_H
#define WS_AGENT_LOG_H

#include "base/writer.h"

typedef struct ws_log_t {
  bool is_open;
  int descriptor;
  ws_writer_t path;     // With its NUL, once the log is open.
  ws_writer_t pending;  // Whole records.
} ws_log_t;

static inline const char *ws_log_path(const ws_log_t *log) {
  return (const char *)log->path.data;
}

// Opens the file that `path` names for reading and appending, never through a symbolic link.
WS_MUST_USE ws_status_t ws_log_open(ws_log_t *log, int more_flags);

// Appends what is pending in one write, or leaves the file as it was. Either way nothing stays.
WS_MUST_USE ws_status_t ws_log_flush(ws_log_t *log);
// The same, but only once enough is pending to be worth a system call.
WS_MUST_USE ws_status_t ws_log_flush_if_full(ws_log_t *log);

// Async-signal-safe.
void ws_log_close(ws_log_t *log);
void ws_log_release(ws_log_t *log);

#endif
