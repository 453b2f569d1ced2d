// Decides which files a module or a recording may have wasmscope read: those below a root, by a
// path with no hidden part, once links are resolved. docs/symbols.md lists the roots.
#ifndef WS_SYMBOLS_ROOTS_H
#define WS_SYMBOLS_ROOTS_H

#include <limits.h>

#include "base/notices.h"
#include "base/writer.h"

// The repository that holds the working directory, or else that itself, without a final slash.
bool ws_find_project(char out_folder[PATH_MAX]);

// The same for another folder.
bool ws_find_project_of(const char *folder, char out_folder[PATH_MAX]);

// Threads may share it.
typedef struct ws_roots_t ws_roots_t;

// Starts with the working directory, its repository, and the homes of toolchains and packages.
WS_MUST_USE ws_status_t ws_roots_create(ws_roots_t **out_roots);
void ws_roots_destroy(ws_roots_t *roots);

// Adds a module's folder and repository. Never for a path that a file's contents gave.
WS_MUST_USE ws_status_t ws_roots_add_module(ws_roots_t *roots, const char *module_path);
// Both steps at once, unless `*inout_roots` is set already.
WS_MUST_USE ws_status_t ws_roots_of_module(const char *module_path, ws_roots_t **inout_roots);
// Adds a folder that the user named, however much it holds.
WS_MUST_USE ws_status_t ws_roots_add_folder(ws_roots_t *roots, ws_bytes_t folder);

// As ws_file_read_regular, but it also fails for a file that is left out, and then sets the flag.
WS_MUST_USE ws_status_t ws_roots_read(ws_roots_t *roots, const char *path, size_t limit,
                                      ws_writer_t *inout_contents, bool *out_is_left_out);

// One notice that names the folders of the files left out so far, if there are any.
void ws_roots_announce(ws_roots_t *roots, ws_notices_t notices);

#endif
