// This machine's copy of a package or a toolchain's library, whose path says exactly what it is.
#ifndef WS_SYMBOLS_PACKAGE_PATHS_H
#define WS_SYMBOLS_PACKAGE_PATHS_H

#include <limits.h>

#include "base/text.h"

// Zeroed, it is ready.
typedef struct ws_packages_t {
  bool is_listed;
  WS_VECTOR(struct ws_package_home_t) homes;
  ws_arena_t arena;
} ws_packages_t;

// `path` has slashes for separators. `out_path` is empty if no such file is here.
WS_MUST_USE ws_status_t ws_find_in_packages(ws_packages_t *packages, const char *path,
                                            char out_path[PATH_MAX]);
void ws_packages_release(ws_packages_t *packages);

#endif
