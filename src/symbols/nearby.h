// Where a file may be that was moved together with a module, or whose path starts at a site's root.
// What is found here is only a candidate: its user checks it, and reads it through the roots.
#ifndef WS_SYMBOLS_NEARBY_H
#define WS_SYMBOLS_NEARBY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

// It tries the ends of a path, longest first, in a folder and then in each above it. Above the
// first folder, an end that is the file's name alone counts only if it is the whole path.
typedef struct ws_nearby_t {
  char found[PATH_MAX];
  size_t tries;  // So far; at most 256.
  char folder[PATH_MAX];
  unsigned height;
  const char *path;
  const char *first_end;
  const char *next_end;
} ws_nearby_t;

// Starts in the folder of `neighbour`. `path` is borrowed, and has slashes for separators.
void ws_nearby_start(const char *neighbour, const char *path, ws_nearby_t *out_search);

// Sets `found` to the next that exists.
bool ws_nearby_next(ws_nearby_t *search);

#endif
