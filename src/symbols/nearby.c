#include "symbols/nearby.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/paths.h"

enum { HEIGHT_LIMIT = 16, DEPTH_LIMIT = 16 };

static const char *longest_end(const char *path) {
  const char *end = path + strlen(path);
  for (unsigned depth = 0; end > path; end--) {
    if (end[-1] != '/') continue;
    bool follows_parent = end - path >= 3 && strncmp(end - 3, "../", 3) == 0;
    if (++depth == DEPTH_LIMIT || end == path + 1 || follows_parent) break;
  }
  return end;
}

void ws_nearby_start(const char *neighbour, const char *path, ws_nearby_t *out_search) {
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s.",
                 WS_BYTES_ARGUMENTS(ws_path_folder(ws_bytes_of(neighbour))));
  out_search->tries = 0;
  out_search->height = realpath(folder, out_search->folder) ? 0 : HEIGHT_LIMIT;
  out_search->path = path;
  out_search->first_end = out_search->next_end = longest_end(path);
}

bool ws_nearby_next(ws_nearby_t *search) {
  while (search->height < HEIGHT_LIMIT) {
    const char *end = search->next_end;
    if (!end) {
      char *slash = strrchr(search->folder, '/');
      search->height = slash == search->folder ? HEIGHT_LIMIT : search->height + 1;
      *slash = '\0';
      search->next_end = search->first_end;
      continue;
    }
    const char *slash = strchr(end, '/');
    search->next_end = slash ? slash + 1 : NULL;
    if (!slash && search->height && end > search->path + 1) continue;
    search->tries++;
    int size = snprintf(search->found, PATH_MAX, "%s/%s", search->folder, end);
    if (*end && size < PATH_MAX && access(search->found, F_OK) == 0) return true;
  }
  return false;
}
