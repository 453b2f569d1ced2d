#include "host/node/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "host/node/assets.h"
#include "wasm/module.h"

static const char preload_name[] = "preload.cjs";

static ws_status_t path_of(ws_node_folder_t *folder, const char *name, const char **out_path) {
  *out_path = ws_arena_format(&folder->arena, "%s/%s", folder->path, name);
  return *out_path ? WS_OK : ws_out_of_memory();
}

static ws_status_t put(ws_node_folder_t *folder, const char *name, ws_bytes_t contents) {
  const char *path;
  WS_TRY(path_of(folder, name, &path));
  return ws_output_write_file(path, contents);
}

ws_status_t ws_node_folder_link(ws_node_folder_t *folder, const char *name, int *out_file) {
  const char *path;
  WS_TRY(path_of(folder, name, &path));
  WS_TRY(WS_RESERVE(&folder->linked_files, folder->linked_files.count + 1));
  *out_file = memfd_create("wasmscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (*out_file < 0) return ws_system_error(errno, "%s", path);
  folder->linked_files.items[folder->linked_files.count++] = *out_file;
  char target[64];
  snprintf(target, sizeof target, "/proc/%d/fd/%d", getpid(), *out_file);
  return symlink(target, path) == 0 ? WS_OK : ws_system_error(errno, "%s", path);
}

static ws_status_t put_addon(ws_node_folder_t *folder) {
  static const char name[] = "addon.node";
  struct statvfs mount;
  if (statvfs(folder->path, &mount) != 0 || !(mount.f_flag & ST_NOEXEC)) {
    return put(folder, name, ws_asset_addon);
  }
  int file = -1;
  WS_TRY(ws_node_folder_link(folder, name, &file));
  bool is_whole =
      write(file, ws_asset_addon.data, ws_asset_addon.size) == (ssize_t)ws_asset_addon.size;
  return is_whole ? WS_OK : ws_system_error(errno, "%s/%s", folder->path, name);
}

// It sets no flag of V8, which would then reject code caches.
static void write_node_options(const ws_node_folder_t *folder, ws_writer_t *text) {
  ws_write_format(text, "--require \"");
  for (const char *at = folder->path; *at; at++) {
    if (*at == '"' || *at == '\\') ws_write_byte(text, '\\');
    ws_write_byte(text, (uint8_t)*at);
  }
  ws_write_format(text, "/%s\"", preload_name);
}

static ws_status_t add_node_options(ws_node_folder_t *folder, const char *kind) {
  ws_writer_t text = {0};
  ws_write_format(&text, "%s%c", kind, 0);
  size_t start = text.size;
  write_node_options(folder, &text);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = put(folder, "settings", ws_writer_bytes(&text));
  const char *given = getenv("NODE_OPTIONS");
  if (given && *given) ws_write_format(&text, " %s", given);
  const char *all = ws_writer_text(&text);
  if (!status) status = ws_writer_status(&text);
  if (!status && setenv("NODE_OPTIONS", all + start, 1) != 0) status = ws_out_of_memory();
  ws_writer_release(&text);
  return status;
}

bool ws_node_is_own_file(const char *path) {
  const char *name = strrchr(path, '/');
  return name && (strcmp(name, "/node") == 0 || strcmp(name, "/nodejs") == 0 ||
                  strstr(name, "/libnode.so") == name);
}

const char *ws_node_describe_strays(ws_arena_t *arena, size_t count) {
  return ws_arena_format(
      arena,
      "%zu Node process%s ran without wasmscope's addon, so any wasm there is "
      "missing. A script that sets NODE_OPTIONS must keep what that variable held.",
      count, count == 1 ? "" : "es");
}

ws_status_t ws_node_check_command(char *const *argv) {
  if (strcmp(basename(argv[0]), "node") != 0) return WS_OK;
  for (char *const *word = argv + 1; *word && **word == '-'; word++) {
    if (strcmp(*word, "--permission") == 0 || strcmp(*word, "--experimental-permission") == 0) {
      return ws_error("%s forbids Node to load wasmscope's addon; leave it out to profile", *word);
    }
  }
  return WS_OK;
}

ws_status_t ws_node_folder_fill(const char *path, const char *kind, ws_node_folder_t *out_folder) {
  *out_folder = (ws_node_folder_t){.path = path};
  if (!path) return ws_error("neither TMPDIR nor /tmp can hold a temporary folder");
  WS_TRY(put(out_folder, preload_name, ws_asset_preload));
  WS_TRY(put_addon(out_folder));
  WS_TRY(put(out_folder, "intact", (ws_bytes_t){0}));
  WS_TRY(put(out_folder, *kind ? "modules" : "files", (ws_bytes_t){0}));
  if (*kind) WS_TRY(put(out_folder, "places", (ws_bytes_t){0}));
  if (*kind) WS_TRY(put(out_folder, "started", (ws_bytes_t){0}));
  return add_node_options(out_folder, kind);
}

static bool is_in_an_environment(const char *name) {
  glob_t files;
  if (glob("/proc/[0-9]*/environ", GLOB_NOSORT, NULL, &files) != 0) return false;
  bool is_found = false;
  for (size_t i = 0; i < files.gl_pathc && !is_found; i++) {
    ws_writer_t text = {0};
    wasmscope_status_destroy(ws_file_read(files.gl_pathv[i], WS_MODULE_SIZE_LIMIT, &text));
    is_found = text.size > 0 && memmem(text.data, text.size, name, strlen(name));
    ws_writer_release(&text);
  }
  globfree(&files);
  return is_found;
}

void ws_node_leave_empty_preload(const char *path) {
  char preload[PATH_MAX];
  snprintf(preload, sizeof preload, "%s/%s", path, preload_name);
  if (!is_in_an_environment(preload + (strrchr(path, '/') - path))) return;
  if (mkdir(path, 0700) == 0) (void)mknod(preload, S_IFREG | 0600, 0);
}

void ws_node_folder_release(ws_node_folder_t *folder) {
  for (size_t i = 0; i < folder->linked_files.count; i++) close(folder->linked_files.items[i]);
  WS_RELEASE(&folder->linked_files);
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

const char *ws_node_folder_next(const ws_node_folder_t *folder, const char *suffix,
                                size_t *inout_cursor) {
  while (*inout_cursor < folder->names.count) {
    const char *name = folder->names.items[(*inout_cursor)++];
    size_t size = strlen(name);
    if (size >= strlen(suffix) && strcmp(name + size - strlen(suffix), suffix) == 0) return name;
  }
  return NULL;
}

size_t ws_node_folder_count(const ws_node_folder_t *folder, const char *suffix) {
  size_t count = 0;
  for (size_t cursor = 0; ws_node_folder_next(folder, suffix, &cursor);) count++;
  return count;
}

void ws_node_folder_drop_modules(const ws_node_folder_t *folder) {
  int directory = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return;
  size_t cursor = 0;
  for (const char *name = "answers"; name; name = ws_node_folder_next(folder, ".wasm", &cursor)) {
    (void)unlinkat(directory, name, 0);
  }
  close(directory);
}

ws_status_t ws_node_folder_read(const ws_node_folder_t *folder, const char *name,
                                ws_writer_t *inout_contents) {
  ws_writer_t text = {0};
  ws_write_format(&text, "%s/%s", folder->path, name);
  const char *path = ws_writer_text(&text);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = ws_file_read_regular(path, WS_MODULE_SIZE_LIMIT, inout_contents);
  ws_writer_release(&text);
  return status;
}

ws_status_t ws_node_folder_read_notes(const ws_node_folder_t *folder, ws_strings_t *inout_notes) {
  size_t cursor = 0;
  for (const char *name, *note; (name = ws_node_folder_next(folder, ".note", &cursor));) {
    ws_writer_t text = {0};
    ws_status_t status = ws_node_folder_read(folder, name, &text);
    if (!status) status = ws_strings_intern(inout_notes, ws_writer_bytes(&text), &note);
    ws_writer_release(&text);
    WS_TRY(status);
  }
  return WS_OK;
}

ws_status_t ws_node_write_error(const ws_node_folder_t *folder, int error) {
  return ws_system_error(error, "Node could not write the run's data in %s", folder->path);
}

ws_status_t ws_node_folder_failure(const ws_node_folder_t *folder) {
  size_t cursor = 0;
  const char *name = ws_node_folder_next(folder, ".failed", &cursor);
  return name ? ws_node_write_error(folder, (int)strtol(name, NULL, 10)) : WS_OK;
}
