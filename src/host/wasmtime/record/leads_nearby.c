// Goes through folders level by level, so that the limit cuts off what is furthest away.
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "host/wasmtime/record/leads.h"

enum {
  ENTRY_LIMIT = 100000,
  // Among the first entries, a module may have any name.
  ANY_NAME_LIMIT = 2000,
};

typedef struct folder_t {
  const char *path;
  dev_t device;
} folder_t;

typedef struct walk_t {
  ws_leads_t *leads;
  WS_VECTOR(folder_t) folders;
  ws_key_set_t visited;
  size_t entry_count;
} walk_t;

// The walk stays on the file system of its `parent`, which may be NULL.
static ws_status_t add_folder(walk_t *walk, const char *path, const folder_t *parent) {
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) return WS_OK;
  if (parent && parent->device != file.st_dev) return WS_OK;
  uint64_t identity[] = {file.st_dev, file.st_ino};
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&walk->visited, identity, sizeof identity, &id));
  if (id < walk->folders.count) return WS_OK;
  const char *copy = ws_arena_copy(&walk->leads->arena, path, strlen(path));
  return copy ? WS_PUSH(&walk->folders, (folder_t){copy, file.st_dev}) : ws_out_of_memory();
}

static ws_status_t add_folder_of(walk_t *walk, const char *path) {
  char folder[PATH_MAX];
  struct stat file;
  if (stat(path, &file) != 0 || !realpath(path, folder)) return WS_OK;
  if (S_ISREG(file.st_mode)) *strrchr(folder, '/') = 0;
  return add_folder(walk, folder, NULL);
}

static ws_status_t add_entry(walk_t *walk, const folder_t *folder, const struct dirent *entry) {
  const char *name = entry->d_name;
  if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, ".git") == 0) return WS_OK;
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder->path, name) >= PATH_MAX) return WS_OK;
  if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
    WS_TRY(add_folder(walk, path, folder));
  const char *extension = strrchr(name, '.');
  bool is_wasm = extension && (strcmp(extension, ".wasm") == 0 || strcmp(extension, ".wat") == 0);
  if (entry->d_type == DT_DIR || (!is_wasm && walk->entry_count > ANY_NAME_LIMIT)) return WS_OK;
  return ws_leads_add_path(walk->leads, ws_bytes_of(path));
}

static ws_status_t read_folder(walk_t *walk, folder_t folder) {
  DIR *entries = opendir(folder.path);
  ws_status_t status = WS_OK;
  for (const struct dirent *entry;
       entries && !status && walk->entry_count++ < ENTRY_LIMIT && (entry = readdir(entries));) {
    status = add_entry(walk, &folder, entry);
  }
  if (entries) closedir(entries);
  return status;
}

ws_status_t ws_leads_add_nearby(ws_leads_t *leads, size_t path_count) {
  walk_t walk = {.leads = leads};
  ws_status_t status = add_folder_of(&walk, leads->folder ? leads->folder : ".");
  for (size_t i = 0; !status && i < path_count; i++) {
    status = add_folder_of(&walk, leads->paths.items[i]);
  }
  for (size_t i = 0; !status && i < walk.folders.count && walk.entry_count < ENTRY_LIMIT; i++) {
    status = read_folder(&walk, walk.folders.items[i]);
  }
  WS_RELEASE(&walk.folders);
  ws_key_set_release(&walk.visited);
  return status;
}
