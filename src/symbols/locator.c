#include "symbols/locator.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "symbols/package_paths.h"
#include "symbols/paths.h"

// Past these, further modules add no folders, and paths are only put in order.
enum { MODULE_LIMIT = 64, LOOK_LIMIT = 1000000 };

// From text to text, both of which are interned.
typedef struct table_t {
  ws_key_set_t keys;
  WS_VECTOR(const char *) values;
} table_t;

typedef WS_VECTOR(const char *) folders_t;

struct ws_locator_t {
  ws_remaps_t remaps;
  ws_strings_t strings;
  table_t answers;
  table_t anchors;       // By module and path.
  ws_key_set_t guessed;  // The answers that rest on a checkout's name.
  WS_VECTOR(ws_guess_t) guesses;
  table_t spellings;   // The first of each file.
  folders_t folders;   // Of the modules.
  folders_t projects;  // The working directory's first.
  ws_packages_t packages;
  size_t looks;  // At the disk.
  // Of the path in hand.
  bool ignores_case;
  bool is_guess;
  ws_writer_t path;
  ws_writer_t other;
};

static ws_status_t find_value(ws_locator_t *locator, table_t *table, const char *text,
                              const char ***out_value) {
  uint32_t id;
  WS_TRY(ws_strings_intern(&locator->strings, ws_bytes_of(text), &text));
  WS_TRY(ws_key_set_add(&table->keys, &text, sizeof text, &id));
  WS_TRY(WS_RESIZE(&table->values, table->keys.count));
  *out_value = &table->values.items[id];
  return WS_OK;
}

static ws_status_t add_folder(ws_locator_t *locator, folders_t *folders, const char *folder,
                              bool *out_is_new) {
  *out_is_new = false;
  WS_TRY(ws_strings_intern(&locator->strings, ws_bytes_of(folder), &folder));
  for (size_t i = 0; i < folders->count; i++) {
    if (folders->items[i] == folder) return WS_OK;
  }
  *out_is_new = true;
  return WS_PUSH(folders, folder);
}

static ws_status_t add_project(ws_locator_t *locator, const char *folder) {
  char project[PATH_MAX];
  bool is_new;
  if (!ws_find_project_of(folder, project) || !*project) return WS_OK;
  return add_folder(locator, &locator->projects, project, &is_new);
}

ws_status_t ws_locator_start(ws_remaps_t remaps, ws_locator_t **inout_locator) {
  if (*inout_locator) return WS_OK;
  ws_locator_t *locator = *inout_locator = calloc(1, sizeof *locator);
  if (!locator) return ws_out_of_memory();
  locator->remaps = remaps;
  return add_project(locator, ".");
}

void ws_locator_destroy(ws_locator_t *locator) {
  if (!locator) return;
  ws_strings_release(&locator->strings);
  ws_key_set_release(&locator->answers.keys);
  WS_RELEASE(&locator->answers.values);
  ws_key_set_release(&locator->anchors.keys);
  WS_RELEASE(&locator->anchors.values);
  ws_key_set_release(&locator->guessed);
  WS_RELEASE(&locator->guesses);
  ws_key_set_release(&locator->spellings.keys);
  WS_RELEASE(&locator->spellings.values);
  WS_RELEASE(&locator->folders);
  WS_RELEASE(&locator->projects);
  ws_packages_release(&locator->packages);
  ws_writer_release(&locator->path);
  ws_writer_release(&locator->other);
  free(locator);
}

static bool exists(ws_locator_t *locator, const char *path) {
  return ++locator->looks <= LOOK_LIMIT && access(path, F_OK) == 0;
}

static bool find_folder(const char *module_path, char out_folder[PATH_MAX]) {
  const char *slash = module_path ? strrchr(module_path, '/') : NULL;
  if (!slash || slash - module_path >= PATH_MAX) return false;
  (void)snprintf(out_folder, PATH_MAX, "%.*s", (int)(slash - module_path), module_path);
  return true;
}

ws_status_t ws_locator_add_module(ws_locator_t *locator, const char *module_path) {
  char folder[PATH_MAX];
  if (!find_folder(module_path, folder) || locator->folders.count == MODULE_LIMIT) return WS_OK;
  bool is_new;
  WS_TRY(add_folder(locator, &locator->folders, folder, &is_new));
  return is_new && exists(locator, folder) ? add_project(locator, folder) : WS_OK;
}

// Gives the last part of `path` the case that its folder has it in.
static bool match_case(ws_locator_t *locator, char *path) {
  char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  DIR *listing = exists(locator, folder) ? opendir(folder) : NULL;
  if (!listing) return false;
  size_t matches = 0;
  for (const struct dirent *entry; (entry = readdir(listing)); locator->looks++) {
    if (strcasecmp(entry->d_name, name) != 0) continue;
    memcpy(name, entry->d_name, strlen(name));
    matches++;
  }
  closedir(listing);
  return matches == 1;
}

static bool exists_in_any_case(ws_locator_t *locator, char *path) {
  for (char *end = path + 1;; end++) {
    end += strcspn(end, "/");
    char kept = *end;
    *end = '\0';
    bool is_there = exists(locator, path) || match_case(locator, path);
    *end = kept;
    if (!is_there || !kept) return is_there;
  }
}

// `folder` may be NULL.
static bool find(ws_locator_t *locator, const char *folder, const char *rest,
                 char out_path[PATH_MAX]) {
  int size = snprintf(out_path, PATH_MAX, "%s%s%s", folder ? folder : "", folder ? "/" : "", rest);
  return size > 0 && size < PATH_MAX &&
         (exists(locator, out_path) ||
          (locator->ignores_case && exists_in_any_case(locator, out_path)));
}

// If the file exists, it becomes the path in hand.
static bool take(ws_locator_t *locator, const char *folder, const char *rest) {
  char path[PATH_MAX];
  if (!find(locator, folder, rest, path)) return false;
  locator->path.size = 0;
  ws_write_with_slashes(&locator->path, path);
  return true;
}

static bool is_relative(const char *path) {
  return path[0] && path[0] != '/' && strncmp(path + 1, ":/", 2) != 0 &&
         !ws_is_url(ws_bytes_of(path));
}

// How many different files the folders have at `path`, up to 2.
static size_t find_in_each(ws_locator_t *locator, const folders_t *folders, const char *path,
                           char out_first[PATH_MAX]) {
  size_t count = 0;
  for (size_t i = 0; i < folders->count && count < 2; i++) {
    char other[PATH_MAX];
    if (!find(locator, folders->items[i], path, count ? other : out_first)) continue;
    count += !count || !ws_is_same_file(out_first, other);
  }
  return count;
}

// A path that fits the files of several modules does not say whose it is.
static bool take_relative(ws_locator_t *locator, const char *path) {
  if (take(locator, NULL, path)) return true;
  char found[PATH_MAX];
  size_t count = find_in_each(locator, &locator->folders, path, found);
  if (!count) count = find_in_each(locator, &locator->projects, path, found);
  return count == 1 && take(locator, NULL, found);
}

// A checkout keeps its name, unless that is one that any project has folders of.
static bool take_from_checkout(ws_locator_t *locator, const char *project, const char *path) {
  static const char *const common[] = {"bin", "build",  "dist",    "include", "lib",   "out",
                                       "src", "source", "sources", "test",    "tests", "tmp"};
  const char *name = strrchr(project, '/');
  char folder[PATH_MAX];
  size_t size = (size_t)snprintf(folder, sizeof folder, "%s/", name);
  for (size_t i = 0; i < WS_COUNT_OF(common); i++) {
    if (strcasecmp(name + 1, common[i]) == 0) return false;
  }
  char repository[PATH_MAX];
  if (ws_path_below(project, path) || !find(locator, project, ".git", repository)) return false;
  const char *at = locator->ignores_case ? strcasestr(path, folder) : strstr(path, folder);
  if (!at) return false;
  // Some CI services have the name twice.
  at += size - 1;
  return take(locator, project, at + 1) ||
         (strncmp(at, folder, size) == 0 && take(locator, project, at + size));
}

// Leaves the path in hand alone if it finds nothing. `tidy` is that path without "..".
static ws_status_t search(ws_locator_t *locator, const char *tidy) {
  const char *in_workspace = ws_path_in_workspace(tidy);
  if (in_workspace && take_relative(locator, in_workspace)) return WS_OK;
  if (take(locator, NULL, ws_writer_text(&locator->path))) return WS_OK;
  if (in_workspace) {
    locator->path.size = 0;
    ws_write_format(&locator->path, "%s", in_workspace);
    return WS_OK;
  }
  if (is_relative(tidy) ? take_relative(locator, tidy) : take(locator, NULL, tidy)) return WS_OK;
  if (is_relative(tidy) || ws_is_url(ws_bytes_of(tidy)) || locator->looks > LOOK_LIMIT)
    return WS_OK;
  char found[PATH_MAX];
  WS_TRY(ws_find_in_packages(&locator->packages, tidy, found));
  if (take(locator, NULL, found) || ws_is_library_path(tidy)) return WS_OK;
  for (size_t i = 0; i < locator->projects.count && !locator->is_guess; i++) {
    locator->is_guess = take_from_checkout(locator, locator->projects.items[i], tidy);
  }
  return WS_OK;
}

// A rule may be written for any of the spellings, which end with NULL.
static bool take_remapped(ws_locator_t *locator, const char *const *spellings) {
  locator->other.size = 0;
  for (size_t i = 0; i < locator->remaps.count; i++) {
    for (const char *const *spelling = spellings; *spelling; spelling++) {
      if (!ws_apply_remap(&locator->other, locator->remaps.items[i], *spelling)) continue;
      locator->path.size = 0;
      ws_write_with_slashes(&locator->path, ws_writer_text(&locator->other));
      if (locator->ignores_case) take(locator, NULL, ws_writer_text(&locator->path));
      return true;
    }
  }
  return false;
}

static ws_status_t move_here(ws_locator_t *locator, const char *stated, ws_writer_t *tidy) {
  ws_write_with_slashes(&locator->path, stated);
  ws_write_bytes(tidy, ws_writer_bytes(&locator->path));
  ws_path_drop_parents(tidy);
  const char *text = ws_writer_text(tidy);
  if (take_remapped(locator, (const char *[]){stated, text, ws_path_in_workspace(text), NULL}))
    return WS_OK;
  WS_TRY(search(locator, text));
  take_remapped(locator, (const char *[]){ws_writer_text(&locator->path), NULL});
  return WS_OK;
}

static bool resolve(ws_locator_t *locator, ws_writer_t *path, char out_real[PATH_MAX]) {
  return exists(locator, ws_writer_text(path)) && realpath(ws_writer_text(path), out_real);
}

// Makes the path in hand as short as it can be, and `other` what all spellings of its file share.
static void identify(ws_locator_t *locator) {
  ws_writer_t *path = &locator->path, *identity = &locator->other;
  char real[PATH_MAX], real_of_tidy[PATH_MAX];
  bool is_here = resolve(locator, path, real);
  size_t size = path->size;
  ws_path_drop_parents(path);
  if (path->size < size && !is_here) {
    is_here = resolve(locator, path, real);
  } else if (path->size < size &&
             (!resolve(locator, path, real_of_tidy) || strcmp(real, real_of_tidy) != 0)) {
    path->size = 0;
    ws_write_format(path, "%s", real);
  }
  identity->size = 0;
  for (const char *at = is_here ? real : ws_writer_text(path); *at; at++) {
    uint8_t byte = (uint8_t)*at;
    ws_write_byte(identity, !is_here && locator->ignores_case ? (uint8_t)tolower(byte) : byte);
  }
}

static ws_status_t find_answer(ws_locator_t *locator, const char *stated, const char **out_path) {
  locator->path.size = 0;
  locator->is_guess = false;
  locator->ignores_case = ws_is_from_windows(stated);
  // Here a backslash can be part of a name.
  if (locator->ignores_case && exists(locator, stated)) {
    ws_write_remapped(&locator->path, locator->remaps, stated);
  } else {
    ws_writer_t tidy = {0};
    ws_status_t status = move_here(locator, stated, &tidy);
    locator->path.failed |= tidy.failed;
    ws_writer_release(&tidy);
    WS_TRY(status);
  }
  identify(locator);
  WS_TRY(ws_writer_status(&locator->path));
  WS_TRY(ws_writer_status(&locator->other));
  const char **spelling;
  WS_TRY(find_value(locator, &locator->spellings, ws_writer_text(&locator->other), &spelling));
  ws_bytes_t path = locator->path.size ? ws_writer_bytes(&locator->path) : ws_bytes_of(stated);
  if (!*spelling) WS_TRY(ws_strings_intern(&locator->strings, path, spelling));
  *out_path = *spelling;
  if (!locator->is_guess) return WS_OK;
  uint32_t id;
  WS_TRY(ws_key_set_add(&locator->guessed, spelling, sizeof *spelling, &id));
  WS_TRY(ws_strings_intern(&locator->strings, ws_bytes_of(stated), &stated));
  return WS_PUSH(&locator->guesses, (ws_guess_t){*out_path, stated});
}

ws_status_t ws_locate(ws_locator_t *locator, const char *path, const char **out_path) {
  const char **answer;
  WS_TRY(find_value(locator, &locator->answers, path, &answer));
  if (!*answer) WS_TRY(find_answer(locator, path, answer));
  *out_path = *answer;
  return WS_OK;
}

bool ws_is_guessed(const ws_locator_t *locator, const char *located) {
  return ws_key_set_find(&locator->guessed, &located, sizeof located) != WS_NONE;
}

const ws_guess_t *ws_guess_at(const ws_locator_t *locator, size_t index) {
  return locator && index < locator->guesses.count ? &locator->guesses.items[index] : NULL;
}

// What lies in a folder such as /tmp need not belong together. Within one project, the working
// directory says more than the project's top.
static bool find_own(ws_locator_t *locator, const char *module_path, const char *path,
                     char out_path[PATH_MAX]) {
  const char *in_workspace = ws_path_in_workspace(path);
  if (in_workspace) path = in_workspace;
  if (!is_relative(path)) return false;
  char stated[PATH_MAX], folder[PATH_MAX], project[PATH_MAX], current[PATH_MAX];
  struct stat info;
  if (!find_folder(module_path, stated) || !realpath(stated, folder) || stat(folder, &info) != 0 ||
      (info.st_mode & S_ISVTX)) {
    return false;
  }
  if (find(locator, folder, path, out_path)) return true;
  return ws_find_project_of(folder, project) && ws_find_project(current) &&
         strcmp(project, current) != 0 && find(locator, project, path, out_path);
}

static ws_status_t find_anchor(ws_locator_t *locator, const char *module_path, const char *stated,
                               ws_writer_t *path, const char **out_path) {
  ws_write_with_slashes(path, stated);
  if (locator->looks > LOOK_LIMIT) return WS_OK;
  char own[PATH_MAX];
  locator->ignores_case = ws_is_from_windows(stated);
  bool has_own = find_own(locator, module_path, ws_writer_text(path), own);
  size_t size = path->size;
  ws_path_drop_parents(path);
  const char *tidy = ws_writer_text(path), *located;
  if (!has_own && (path->size == size || !find_own(locator, module_path, tidy, own))) return WS_OK;
  WS_TRY(ws_locator_add_module(locator, module_path));
  WS_TRY(ws_locate(locator, stated, &located));
  if (ws_is_same_file(own, located) ||
      take_remapped(locator, (const char *[]){stated, tidy, ws_path_in_workspace(tidy), NULL}) ||
      take_remapped(locator, (const char *[]){own, NULL})) {
    return WS_OK;
  }
  return ws_strings_intern(&locator->strings, ws_bytes_of(own), out_path);
}

ws_status_t ws_anchor_path(ws_locator_t *locator, const char *module_path,
                           const char **inout_path) {
  const char *stated = *inout_path, **anchor;
  if (!stated || !module_path || (stated[0] == '/' && !ws_path_in_workspace(stated))) return WS_OK;
  locator->other.size = 0;
  ws_write_format(&locator->other, "%zu %s%s", strlen(module_path), module_path, stated);
  WS_TRY(ws_writer_status(&locator->other));
  size_t known = locator->anchors.keys.count;
  WS_TRY(find_value(locator, &locator->anchors, ws_writer_text(&locator->other), &anchor));
  ws_status_t status = WS_OK;
  if (locator->anchors.keys.count > known) {
    ws_writer_t path = {0};
    status = find_anchor(locator, module_path, stated, &path, anchor);
    status = ws_status_first(status, ws_writer_status(&path));
    ws_writer_release(&path);
  }
  if (*anchor) *inout_path = *anchor;
  return status;
}
