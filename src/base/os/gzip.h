// Reading files that may be compressed with gzip. Limits are of the expanded size, and errors start
// with the path. Where `is_wanted` is not NULL and refuses the first few kilobytes of the expanded
// data, only those are given, so a small file cannot make much work of the wrong kind.
#ifndef WS_BASE_OS_GZIP_H
#define WS_BASE_OS_GZIP_H

#include "base/writer.h"

static inline bool ws_is_gzip(ws_bytes_t start) {
  return ws_bytes_start_with(start, ws_bytes_of("\x1f\x8b"));
}

// Replaces gzip data by what it expands to, and leaves any other contents as they are.
WS_MUST_USE ws_status_t ws_expand_if_gzip(const char *path, size_t limit,
                                          bool (*is_wanted)(ws_bytes_t start),
                                          ws_writer_t *inout_contents);

// Replaces the start of a gzip file by the expansion of it all. `descriptor` has the rest, or is
// -1.
WS_MUST_USE ws_status_t ws_expand_rest(int descriptor, const char *path, size_t limit,
                                       bool (*is_wanted)(ws_bytes_t start),
                                       ws_writer_t *inout_contents);

// As ws_file_read, into an empty writer. `is_wanted` also judges a plain file, which may be
// endless.
WS_MUST_USE ws_status_t ws_file_read_expanded(const char *path, size_t limit,
                                              bool (*is_wanted)(ws_bytes_t start),
                                              ws_writer_t *inout_contents);

#endif
