// What another tool's format supplies for its row in the table of open.c.
#ifndef WS_INTEROP_FORMAT_H
#define WS_INTEROP_FORMAT_H

#include "recording/recording.h"

// A format is recognised by at most this many bytes from the start.
enum { WS_RECOGNISED_SIZE = 4096 };

// Borrowed.
typedef struct ws_foreign_file_t {
  const char *path;
  ws_bytes_t bytes;
  ws_binaries_t modules;  // From --module.
} ws_foreign_file_t;

typedef struct ws_format_t {
  const char *name;  // For --from.
  bool (*recognises)(const ws_foreign_file_t *start);
  // Adds the file, which with --from may hold anything. Errors leave out its path.
  ws_status_t (*import)(const ws_foreign_file_t *file, ws_recording_t *recording);
  // Instead of that, for a file too long to hold. It may be empty. Errors start with its path.
  ws_status_t (*import_stream)(const ws_foreign_file_t *start, ws_stream_t *stream,
                               ws_recording_t *recording);
} ws_format_t;

#endif
