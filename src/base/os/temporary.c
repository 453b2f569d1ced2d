#include "base/os/temporary.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPEN_FOLDER_LIMIT = 8 };

static char *create_in(const char *parent) {
  char *absolute = parent ? realpath(parent, NULL) : NULL;
  char *path = NULL;
  if (absolute && asprintf(&path, "%s/wasmscope-XXXXXX", absolute) < 0) path = NULL;
  free(absolute);
  if (!path || mkdtemp(path)) return path;
  free(path);
  return NULL;
}

char *ws_temporary_folder_create(void) {
  char *path = create_in(getenv("TMPDIR"));
  return path ? path : create_in("/tmp");
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  remove(path);
  return 0;
}

void ws_temporary_folder_remove(char *path) {
  if (path) nftw(path, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
  free(path);
}
