// Whose code a function is: a crate, a Go package, a toolchain's library, a vendored project, a
// folder or a namespace. docs/size.md gives the rules.
#ifndef WS_ANALYSIS_PACKAGE_H
#define WS_ANALYSIS_PACKAGE_H

#include "profile/profile.h"

#define WS_NO_PACKAGE "[no package]"

// Zeroed, it can be released.
typedef struct ws_package_finder_t {
  bool has_go;
  const char *root;  // The first `root_size` bytes are the folder of all the project's files.
  size_t root_size;
  ws_key_set_t rust_files;
  WS_VECTOR(const char *) rust_functions;  // For each of those, one whose name has its crate.
  ws_writer_t generic_name;
  ws_writer_t crate;
} ws_package_finder_t;

// Release the finder also after a failure.
WS_MUST_USE ws_status_t ws_package_finder_make(const ws_profile_t *profile,
                                               ws_package_finder_t *out_finder);
void ws_package_finder_release(ws_package_finder_t *finder);

// Appends the package, or nothing if there is no telling. `name` is demangled, and `file` is of
// one of the profile's positions. Either may be NULL.
void ws_write_package(ws_writer_t *writer, ws_package_finder_t *finder, const char *name,
                      const char *file);

#endif
