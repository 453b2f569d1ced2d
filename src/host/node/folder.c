#include "host/node/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "host/node/preload.h"
#include "wasm/module.h"

static ws_status_t path_of(ws_node_folder_t *folder, const char *name, const char **out_path) {
  *out_path = ws_arena_format(&folder->arena, "%s/%s", folder->path, name);
  return *out_path ? WS_OK : ws_out_of_memory();
}

// Node knows the preload by its real path.
static ws_status_t make_folder(ws_node_folder_t *folder) {
  const char *given = getenv("TMPDIR");
  if (!given || !*given) given = "/tmp";
  char *parent = realpath(given, NULL);
  if (!parent) return ws_system_error(errno, "%s: cannot hold a temporary folder", given);
  char *path = ws_arena_format(&folder->arena, "%s/wasmscope-XXXXXX", parent);
  free(parent);
  if (!path) return ws_out_of_memory();
  folder->path = mkdtemp(path);
  return folder->path ? WS_OK : ws_system_error(errno, "%s: cannot hold a temporary folder", given);
}

static ws_status_t write_settings(ws_node_folder_t *folder, const char *kind, uint32_t rate) {
  const char *path;
  WS_TRY(path_of(folder, "settings", &path));
  ws_writer_t text = {0};
  ws_write_format(&text, "%s%c%u", kind, 0, rate);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = ws_output_write_file(path, ws_writer_bytes(&text));
  ws_writer_release(&text);
  return status;
}

ws_status_t ws_node_folder_create(const char *kind, uint32_t rate, ws_node_folder_t *out_folder) {
  *out_folder = (ws_node_folder_t){.signals = -1};
  WS_TRY(make_folder(out_folder));
  WS_TRY(path_of(out_folder, "preload.cjs", &out_folder->preload));
  WS_TRY(ws_output_write_file(out_folder->preload, ws_asset_preload));
  WS_TRY(write_settings(out_folder, kind, rate));
  const char *path;
  WS_TRY(path_of(out_folder, "modules", &path));
  WS_TRY(ws_output_write_file(path, (ws_bytes_t){0}));
  WS_TRY(path_of(out_folder, "signals", &path));
  out_folder->signals = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  return out_folder->signals < 0 ? ws_system_error(errno, "%s", path) : WS_OK;
}

void ws_node_folder_remove(ws_node_folder_t *folder) {
  DIR *entries = folder->path ? opendir(folder->path) : NULL;
  if (entries) {
    for (const struct dirent *entry; (entry = readdir(entries));) {
      unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
    rmdir(folder->path);
  }
  if (folder->path && folder->signals >= 0) close(folder->signals);
  WS_RELEASE(&folder->names);
  ws_arena_release(&folder->arena);
  *folder = (ws_node_folder_t){0};
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

ws_status_t ws_node_folder_list(ws_node_folder_t *folder) {
  DIR *entries = opendir(folder->path);
  if (!entries) return ws_system_error(errno, "%s, which held the run's data", folder->path);
  folder->names.count = 0;
  ws_status_t status = WS_OK;
  for (const struct dirent *entry; !status && (entry = readdir(entries));) {
    const char *name = ws_arena_format(&folder->arena, "%s", entry->d_name);
    status = name ? WS_PUSH(&folder->names, name) : ws_out_of_memory();
  }
  closedir(entries);
  WS_SORT(&folder->names, compare_names);
  return status;
}

// Bisects to the first name that can start as the pattern does.
static size_t first_candidate(const ws_node_folder_t *folder, const char *pattern, size_t size) {
  size_t low = 0, high = folder->names.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (strncmp(folder->names.items[middle], pattern, size) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

const char *ws_node_folder_next(const ws_node_folder_t *folder, const char *pattern,
                                size_t *inout_cursor) {
  size_t fixed_size = strcspn(pattern, "*");
  if (*inout_cursor == 0) *inout_cursor = first_candidate(folder, pattern, fixed_size);
  while (*inout_cursor < folder->names.count) {
    const char *name = folder->names.items[(*inout_cursor)++];
    if (strncmp(name, pattern, fixed_size) != 0) break;
    if (fnmatch(pattern, name, 0) == 0) return name;
  }
  return NULL;
}

size_t ws_node_folder_count(const ws_node_folder_t *folder, const char *pattern) {
  size_t count = 0;
  for (size_t cursor = 0; ws_node_folder_next(folder, pattern, &cursor);) count++;
  return count;
}

ws_status_t ws_node_folder_read(ws_node_folder_t *folder, const char *name,
                                ws_writer_t *inout_contents) {
  const char *path;
  WS_TRY(path_of(folder, name, &path));
  return ws_file_read_regular(path, WS_MODULE_SIZE_LIMIT, inout_contents);
}

ws_status_t ws_node_folder_text(ws_node_folder_t *folder, const char *name, const char **out_text) {
  ws_writer_t contents = {0};
  ws_status_t status = ws_node_folder_read(folder, name, &contents);
  *out_text = ws_arena_format(&folder->arena, "%s", ws_writer_text(&contents));
  ws_writer_release(&contents);
  return status || *out_text ? status : ws_out_of_memory();
}
