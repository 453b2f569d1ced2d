// Paths and URLs as debug data states them.
#ifndef WS_SYMBOLS_PATHS_H
#define WS_SYMBOLS_PATHS_H

#include "base/writer.h"

// Debug data can repeat a string without paying for it, so longer paths count as damage.
enum { WS_PATH_LIMIT = 4096 };

// Follows `part` from the folder in `inout_path`, or replaces that if `part` is absolute here or on
// Windows. Empty and "." components are dropped, so that a file has one spelling.
void ws_path_append(ws_writer_t *inout_path, ws_bytes_t part);

// Whether `text` starts with a scheme. A drive letter is none.
bool ws_is_url(ws_bytes_t text);

// Like ws_path_append for a relative or file: URL. False, with no change, for any other.
bool ws_path_append_url(ws_writer_t *inout_path, ws_bytes_t url);

// What comes before the last component, with its slash.
ws_bytes_t ws_path_folder(ws_bytes_t path);

// What follows `folder`, which has no final slash, in `path`, from its slash on; or NULL.
const char *ws_path_below(const char *folder, const char *path);

// Whether the path is one that toolchains and package managers give to the code that they bring.
bool ws_is_library_path(const char *path);

#endif
