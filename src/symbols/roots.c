#include "symbols/roots.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/text.h"
#include "symbols/paths.h"

enum { SHOWN_FOLDER_LIMIT = 5 };

// Folders are resolved and have no final slash, so "/" is empty.
typedef struct root_t {
  char *folder;
  bool has_subfolders;
} root_t;

struct ws_roots_t {
  char home[PATH_MAX];
  pthread_mutex_t lock;  // For what follows.
  WS_VECTOR(root_t) items;
  ws_strings_t left_out;
};

// A folder below the value of a variable, or an absolute one.
static const struct {
  const char *variable;
  const char *folder;
} package_homes[] = {
    {"HOME", "/.cargo/registry"},
    {"HOME", "/.cargo/git/checkouts"},
    {"HOME", "/.rustup/toolchains"},
    {"HOME", "/go/pkg/mod"},
    {"HOME", "/.cache/zig/p"},
    {"HOME", "/.conan2/p"},
    {"CARGO_HOME", "/registry"},
    {"CARGO_HOME", "/git/checkouts"},
    {"RUSTUP_HOME", "/toolchains"},
    {"GOPATH", "/pkg/mod"},
    {"GOMODCACHE", ""},
    {"GOROOT", ""},
    {"EMSDK", ""},
    {"WASI_SDK_PATH", ""},
    {NULL, "/opt/wasi-sdk"},
    {NULL, "/usr/include"},
    {NULL, "/usr/lib"},
    {NULL, "/usr/share"},
    {NULL, "/usr/local/include"},
    {NULL, "/usr/local/go"},
};

// The same within a project.
static const char *const nested_homes[] = {"/node_modules/.pnpm/", "/.build/checkouts/"};

static bool resolve_folder(const char *path, char out_folder[PATH_MAX]) {
  if (!realpath(path, out_folder)) return false;
  if (strcmp(out_folder, "/") == 0) out_folder[0] = '\0';
  return true;
}

// The home folder, those above it and shared ones such as /tmp hold much that is no project's.
static bool is_general(const ws_roots_t *roots, const char *folder) {
  struct stat info;
  return ws_path_below(folder, roots->home) || strcmp(folder, "/dev") == 0 ||
         (stat(folder, &info) == 0 && (info.st_mode & S_ISVTX));
}

static ws_status_t add_root(ws_roots_t *roots, const char *folder, bool has_subfolders) {
  pthread_mutex_lock(&roots->lock);
  bool is_known = false;
  for (size_t i = 0; i < roots->items.count && !is_known; i++) {
    root_t root = roots->items.items[i];
    is_known = root.has_subfolders == has_subfolders && strcmp(root.folder, folder) == 0;
  }
  ws_status_t status = WS_RESERVE(&roots->items, roots->items.count + 1);
  if (!status && !is_known) {
    char *copy = strdup(folder);
    if (copy) roots->items.items[roots->items.count++] = (root_t){copy, has_subfolders};
    if (!copy) status = ws_out_of_memory();
  }
  pthread_mutex_unlock(&roots->lock);
  return status;
}

// In a worktree or a submodule, .git is a file.
static bool is_repository(const char *folder) {
  char path[PATH_MAX + sizeof "/.git"];
  (void)snprintf(path, sizeof path, "%s/.git", folder);
  return access(path, F_OK) == 0;
}

// Spoils the folder if there is none.
static bool find_repository(const ws_roots_t *roots, char *inout_folder) {
  for (; !is_general(roots, inout_folder); *strrchr(inout_folder, '/') = '\0') {
    if (is_repository(inout_folder)) return true;
  }
  return false;
}

static ws_status_t add_project(ws_roots_t *roots, const char *path) {
  char folder[PATH_MAX];
  if (!resolve_folder(path, folder)) return WS_OK;
  WS_TRY(add_root(roots, folder, !is_general(roots, folder)));
  return find_repository(roots, folder) ? add_root(roots, folder, true) : WS_OK;
}

static ws_status_t add_package_home(ws_roots_t *roots, const char *variable, const char *rest) {
  const char *start = variable ? getenv(variable) : "";
  if (variable && (!start || start[0] != '/')) return WS_OK;
  char path[PATH_MAX], folder[PATH_MAX];
  if (snprintf(path, sizeof path, "%s%s", start, rest) >= PATH_MAX) return WS_OK;
  if (!resolve_folder(path, folder) || is_general(roots, folder)) return WS_OK;
  return add_root(roots, folder, true);
}

static void find_home(char out_home[PATH_MAX]) {
  const char *home = getenv("HOME");
  struct passwd entry, *found = NULL;
  char buffer[PATH_MAX];
  if (!home || !*home) (void)getpwuid_r(getuid(), &entry, buffer, sizeof buffer, &found);
  if (found) home = found->pw_dir;
  if (!home || !resolve_folder(home, out_home)) out_home[0] = '\0';
}

bool ws_find_project_of(const char *folder, char out_folder[PATH_MAX]) {
  ws_roots_t roots;
  find_home(roots.home);
  return resolve_folder(folder, out_folder) &&
         (find_repository(&roots, out_folder) || resolve_folder(folder, out_folder));
}

bool ws_find_project(char out_folder[PATH_MAX]) {
  return ws_find_project_of(".", out_folder);
}

ws_status_t ws_roots_create(ws_roots_t **out_roots) {
  ws_roots_t *roots = *out_roots = malloc(sizeof *roots);
  if (!roots) return ws_out_of_memory();
  *roots = (ws_roots_t){.lock = PTHREAD_MUTEX_INITIALIZER};
  find_home(roots->home);
  ws_status_t status = add_project(roots, ".");
  for (size_t i = 0; !status && i < WS_COUNT_OF(package_homes); i++) {
    status = add_package_home(roots, package_homes[i].variable, package_homes[i].folder);
  }
  if (status) {
    ws_roots_destroy(roots);
    *out_roots = NULL;
  }
  return status;
}

void ws_roots_destroy(ws_roots_t *roots) {
  if (!roots) return;
  for (size_t i = 0; i < roots->items.count; i++) free(roots->items.items[i].folder);
  WS_RELEASE(&roots->items);
  ws_strings_release(&roots->left_out);
  pthread_mutex_destroy(&roots->lock);
  free(roots);
}

static ws_status_t add_project_of(ws_roots_t *roots, const char *file) {
  const char *slash = strrchr(file, '/');
  if (!slash) return WS_OK;
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash + 1 - file), file);
  return add_project(roots, folder);
}

// A module that is a link has two folders. One that was made in memory has none.
ws_status_t ws_roots_add_module(ws_roots_t *roots, const char *module_path) {
  char resolved[PATH_MAX];
  if (!realpath(module_path, resolved)) return WS_OK;
  WS_TRY(add_project_of(roots, module_path));
  return add_project_of(roots, resolved);
}

ws_status_t ws_roots_of_module(const char *module_path, ws_roots_t **inout_roots) {
  if (*inout_roots) return WS_OK;
  WS_TRY(ws_roots_create(inout_roots));
  return ws_roots_add_module(*inout_roots, module_path);
}

ws_status_t ws_roots_add_folder(ws_roots_t *roots, ws_bytes_t folder) {
  char path[PATH_MAX], resolved[PATH_MAX];
  if (folder.size == 0 || folder.size >= PATH_MAX) return WS_OK;
  (void)snprintf(path, sizeof path, "%.*s", WS_BYTES_ARGUMENTS(folder));
  return resolve_folder(path, resolved) ? add_root(roots, resolved, true) : WS_OK;
}

// The slash before the first hidden part of `path` from `rest` on, or NULL.
static const char *find_hidden(const char *path, const char *rest) {
  for (const char *at = rest; (at = strstr(at, "/.")); at++) {
    bool is_home = false;
    for (size_t i = 0; i < WS_COUNT_OF(nested_homes); i++) {
      const char *home = nested_homes[i];
      ptrdiff_t lead = strstr(home, "/.") - home;
      is_home |= at - path >= lead && strncmp(at - lead, home, strlen(home)) == 0;
    }
    if (!is_home) return at;
  }
  return NULL;
}

static bool allows(const ws_roots_t *roots, const char *path) {
  for (size_t i = 0; i < roots->items.count; i++) {
    root_t root = roots->items.items[i];
    const char *rest = ws_path_below(root.folder, path);
    if (!rest || find_hidden(path, rest)) continue;
    if (root.has_subfolders || rest == strrchr(path, '/')) return true;
  }
  return false;
}

// Keeps what the user would have to allow: the file's folder, or a hidden file itself.
static ws_status_t leave_out(ws_roots_t *roots, const char *path) {
  const char *slash = strrchr(path, '/');
  ws_bytes_t place = ws_bytes_of(path);
  if (slash[1] != '.' && slash > path) place.size = (size_t)(slash - path);
  const char *kept;
  return ws_strings_intern(&roots->left_out, place, &kept);
}

ws_status_t ws_roots_read(ws_roots_t *roots, const char *path, size_t limit,
                          ws_writer_t *inout_contents, bool *out_is_left_out) {
  *out_is_left_out = false;
  char resolved[PATH_MAX];
  struct stat info;
  if (!realpath(path, resolved) || stat(resolved, &info) != 0) {
    return ws_system_error(errno, "%s", path);
  }
  if (!S_ISREG(info.st_mode)) return ws_error("%s: not a regular file", path);
  pthread_mutex_lock(&roots->lock);
  *out_is_left_out = !allows(roots, resolved);
  ws_status_t status = *out_is_left_out ? leave_out(roots, resolved) : WS_OK;
  pthread_mutex_unlock(&roots->lock);
  WS_TRY(status);
  if (*out_is_left_out) return ws_error("%s: it is hidden or outside the project", path);
  return ws_file_read_regular(resolved, limit, inout_contents);
}

void ws_roots_announce(ws_roots_t *roots, ws_notices_t notices) {
  ws_writer_t list = {0};
  pthread_mutex_lock(&roots->lock);
  size_t count = roots->left_out.all.count;
  for (size_t i = 0; i < count && i < SHOWN_FOLDER_LIMIT; i++) {
    ws_write_format(&list, "%s%s", i ? ", " : "", roots->left_out.all.items[i]);
  }
  pthread_mutex_unlock(&roots->lock);
  if (count > SHOWN_FOLDER_LIMIT)
    ws_write_format(&list, " and %zu more", count - SHOWN_FOLDER_LIMIT);
  if (count > 0) {
    ws_notice(notices,
              "left out what is hidden or outside the project: %s; to allow a folder, pass "
              "--remap-path DIR=DIR",
              ws_writer_text(&list));
  }
  ws_writer_release(&list);
}
