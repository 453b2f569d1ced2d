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

// What follows the scheme and the host of a URL, if it has them, without a query or a fragment.
// It is decoded, and added as by ws_path_append.
void ws_path_append_url_path(ws_writer_t *inout_path, ws_bytes_t url);
// Appends `text` with each %XX as its byte.
void ws_write_percent_decoded(ws_writer_t *writer, ws_bytes_t text);

// Whether it starts with a drive, or has a backslash.
bool ws_is_from_windows(const char *path);

// Appends `path` with single slashes for all separators, no "." and a drive in upper case.
void ws_write_with_slashes(ws_writer_t *writer, const char *path);
// Takes each "NAME/.." out of such a path, which is right unless NAME is a link.
void ws_path_drop_parents(ws_writer_t *inout_path);

// Bazel compiles each file in another view of its workspace. This is what follows that, or NULL.
const char *ws_path_in_workspace(const char *path);

// What comes before the last component, with its slash.
ws_bytes_t ws_path_folder(ws_bytes_t path);

// What follows `folder`, which has no final slash, in `path`, from its slash on; or NULL.
const char *ws_path_below(const char *folder, const char *path);

// Whether the path, with either slash, is one that toolchains and package managers give to the code
// that they bring.
bool ws_is_library_path(const char *path);

// Whether projects keep other projects in a folder of this name.
bool ws_is_vendor_folder(ws_bytes_t name);

#endif
