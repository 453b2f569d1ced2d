// Reading files. Errors start with the path.
#ifndef WS_BASE_OS_FILE_H
#define WS_BASE_OS_FILE_H

#include "base/writer.h"

// Opens a path that the user gave: anything but a directory. "-" is standard input.
// The caller closes the descriptor.
WS_MUST_USE ws_status_t ws_file_open(const char *path, int *out_descriptor);

// Appends up to `size` bytes, fewer only at the end of the file.
WS_MUST_USE ws_status_t ws_file_read_some(int descriptor, const char *path, size_t size,
                                          ws_writer_t *inout_contents);

// Appends the whole of a file that the user named, refusing one over `limit` bytes. Files are read,
// not mapped, because a rebuild during a run would otherwise change the bytes or raise SIGBUS.
WS_MUST_USE ws_status_t ws_file_read(const char *path, size_t limit, ws_writer_t *inout_contents);

// The same for an open file, of which the contents already end in the first `read` bytes.
WS_MUST_USE ws_status_t ws_file_read_rest(int descriptor, const char *path, size_t limit,
                                          size_t read, ws_writer_t *inout_contents);

// Fails if the descriptor is of a regular file over `limit` bytes, or if `read` is over it.
WS_MUST_USE ws_status_t ws_file_check_size(int descriptor, const char *path, size_t read,
                                           size_t limit);

// As ws_file_read, for a path found inside a module or a recording, which must be a regular file.
WS_MUST_USE ws_status_t ws_file_read_regular(const char *path, size_t limit,
                                             ws_writer_t *inout_contents);

// The same two numbers for every path to one regular file. False for any other path.
bool ws_file_identity(const char *path, uint64_t out_identity[2]);

// Whether both paths lead to one regular file.
bool ws_is_same_file(const char *a, const char *b);

// Whether both exist, and the first was changed more than `seconds` after the other.
bool ws_is_newer(const char *path, const char *other_path, unsigned seconds);

#endif
