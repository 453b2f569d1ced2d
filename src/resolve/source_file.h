// A source file, in lines as its compiler counts them.
#ifndef WS_RESOLVE_SOURCE_FILE_H
#define WS_RESOLVE_SOURCE_FILE_H

#include "base/arena.h"
#include "base/vector.h"
#include "base/writer.h"
#include "symbols/roots.h"

// Zeroed, it has no lines.
typedef struct ws_source_file_t {
  ws_writer_t contents;
  WS_VECTOR(uint32_t) line_starts;
  bool is_newer_than_module;
} ws_source_file_t;

// `path` is one that a locator gave, and `module_path` may be NULL. What is missing, unreadable,
// too large, no regular file or outside `roots` has no lines, which is not an error. Nor has any
// file once `*inout_bytes_read` is past a limit, since one file can be named in many ways. Release
// the file also after a failure.
WS_MUST_USE ws_status_t ws_source_file_read(ws_roots_t *roots, const char *path,
                                            const char *module_path, size_t *inout_bytes_read,
                                            ws_source_file_t *out_file);
// The same for a file whose `text` is at hand.
WS_MUST_USE ws_status_t ws_source_file_of(const char *path, ws_bytes_t text,
                                          ws_source_file_t *out_file);
void ws_source_file_release(ws_source_file_t *file);

// A line, from 1 to the count, without its end.
ws_bytes_t ws_source_file_bytes(const ws_source_file_t *file, uint32_t line);
// The same as valid UTF-8. A very long one is cut.
WS_MUST_USE ws_status_t ws_source_file_line(const ws_source_file_t *file, uint32_t line,
                                            ws_arena_t *arena, const char **out_text);

#define WS_NEWER_SOURCE_FORMAT "%s is newer than the module, so its text may not match the lines"
#define WS_GUESSED_SOURCE_FORMAT                                                                 \
  "%s stands in for %s, by the name of its checkout. Such text is unchecked, and right only if " \
  "the checkout is of the version that was built."

#endif
