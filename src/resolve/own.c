#include "resolve/own.h"

#include <stdio.h>

#include "symbols/paths.h"
#include "symbols/roots.h"

// The path is relative, or starts at a slash.
static bool is_vendored(const char *path, bool or_hidden) {
  for (size_t size; path[size = strcspn(path, "/")]; path += size + 1) {
    ws_bytes_t folder = {(const uint8_t *)path, size};
    if (or_hidden && path[0] == '.' && !ws_bytes_are(folder, "..")) return true;
    if (ws_is_vendor_folder(folder)) return true;
  }
  return false;
}

typedef struct root_t {
  char given[PATH_MAX];  // Debug data of another machine can only be matched by its text.
  char resolved[PATH_MAX];
  bool is_library;
} root_t;

// A source map's paths start in its module's folder.
static bool resolve_file(const ws_profile_t *profile, const char *file, char out_path[PATH_MAX]) {
  if (realpath(file, out_path)) return true;
  const char *module =
      file[0] != '/' && profile->modules.count ? profile->modules.items[0].path : NULL;
  if (!module) return false;
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%.*s%s",
                      WS_BYTES_ARGUMENTS(ws_path_folder(ws_bytes_of(module))), file);
  return size < PATH_MAX && realpath(path, out_path);
}

static bool is_own(const ws_profile_t *profile, const root_t *root, bool is_project,
                   const char *file) {
  if (ws_is_library_path(file) && !root->is_library) return false;
  char path[PATH_MAX];
  const char *rest = ws_path_below(root->given, file);
  if (!rest && resolve_file(profile, file, path)) rest = ws_path_below(root->resolved, path);
  if (rest) return !is_vendored(rest, true);
  // Text is recorded only from the project and from libraries, so this finds the project that a
  // recording was made in, wherever it is opened.
  return is_project && !is_vendored(file, false) && strncmp(file, "/usr/", strlen("/usr/")) != 0 &&
         ws_key_set_find(&profile->sources.file_keys, &file, sizeof file) != WS_NONE;
}

static ws_status_t make_root(const char *folder, root_t *out_root) {
  // The working directory may be gone, and then holds no file.
  if (!folder && !ws_find_project(out_root->given))
    (void)snprintf(out_root->given, PATH_MAX, "/dev/null");
  int size = folder ? snprintf(out_root->given, PATH_MAX - 1, "%s/", folder) : 0;
  if (size >= PATH_MAX - 1) return ws_error("%s: the path is too long", folder);
  out_root->is_library = folder && ws_is_library_path(out_root->given);
  while (size > 0 && out_root->given[size - 1] == '/') out_root->given[--size] = '\0';
  if (!realpath(out_root->given, out_root->resolved))
    memcpy(out_root->resolved, out_root->given, PATH_MAX);
  return WS_OK;
}

ws_status_t ws_find_own_files(const ws_profile_t *profile, const char *folder,
                              ws_key_set_t *inout_files) {
  root_t root = {0};
  WS_TRY(make_root(folder, &root));
  ws_key_set_t seen = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->positions.all.count; i++) {
    const char *file = profile->positions.all.items[i]->file;
    size_t known = seen.count;
    uint32_t id;
    if (file) status = ws_key_set_add(&seen, &file, sizeof file, &id);
    if (status || seen.count == known || !is_own(profile, &root, !folder, file)) continue;
    status = ws_key_set_add(inout_files, &file, sizeof file, &id);
  }
  ws_key_set_release(&seen);
  return status;
}
