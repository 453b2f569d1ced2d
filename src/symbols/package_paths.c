#include "symbols/package_paths.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/file.h"

enum { MANIFEST_LIMIT = 16 << 20, SHORT_COMMIT_SIZE = 9 };

// What follows `marker` in a path is also in `folder`. A marker that is open ends within a name.
typedef struct ws_package_home_t {
  const char *marker;
  bool is_open;
  const char *folder;
} home_t;

static ws_status_t add_home(ws_packages_t *packages, const char *marker, bool is_open,
                            const char *folder, const char *below) {
  home_t home = {marker, is_open, ws_arena_format(&packages->arena, "%s/%s", folder, below)};
  return marker && home.folder ? WS_PUSH(&packages->homes, home) : ws_out_of_memory();
}

// Empty if neither it nor HOME is set.
static const char *folder_of(ws_packages_t *packages, const char *variable, const char *usual) {
  const char *folder = getenv(variable), *home = getenv("HOME");
  if (folder && folder[0] == '/') return folder;
  return home && home[0] == '/' ? ws_arena_format(&packages->arena, "%s/%s", home, usual) : "";
}

// The hash in an index's name changes with Cargo's version; a crate of one version never does.
static ws_status_t add_index(ws_packages_t *packages, const char *folder) {
  if (!strstr(folder, "/index.crates.io-")) return WS_OK;
  WS_TRY(add_home(packages, "/registry/src/index.crates.io-", true, folder, ""));
  WS_TRY(add_home(packages, "/registry/src/github.com-1ecc6299db9ec823/", false, folder, ""));
  return add_home(packages, "/rust/deps/", false, folder, "");
}

// Rust's library is named by the compiler's commit, whose start is in rustup's manifest.
static ws_status_t add_toolchain(ws_packages_t *packages, const char *folder) {
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%s/lib/rustlib/multirust-channel-manifest.toml", folder);
  ws_writer_t manifest = {0};
  if (size < PATH_MAX)
    wasmscope_status_destroy(ws_file_read_regular(path, MANIFEST_LIMIT, &manifest));
  const char *table = strstr(ws_writer_text(&manifest), "[pkg.rustc]");
  const char *commit = table ? strchr(table, '(') : NULL;
  ws_status_t status = WS_OK;
  if (commit && strspn(commit + 1, "0123456789abcdef") >= SHORT_COMMIT_SIZE) {
    const char *marker =
        ws_arena_format(&packages->arena, "/rustc/%.*s", SHORT_COMMIT_SIZE, commit + 1);
    status = add_home(packages, marker, true, folder, "lib/rustlib/src/rust/");
  }
  ws_writer_release(&manifest);
  return status;
}

static ws_status_t add_each(ws_packages_t *packages, const char *home, const char *below,
                            ws_status_t (*add)(ws_packages_t *, const char *folder)) {
  char path[PATH_MAX];
  if (!*home || snprintf(path, sizeof path, "%s/%s", home, below) >= PATH_MAX) return WS_OK;
  struct dirent **entries = NULL;
  int count = scandir(path, &entries, NULL, alphasort);
  ws_status_t status = WS_OK;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (!status && name[0] != '.' &&
        snprintf(path, sizeof path, "%s/%s/%s", home, below, name) < PATH_MAX) {
      status = add(packages, path);
    }
    free(entries[i]);
  }
  free((void *)entries);
  return status;
}

static ws_status_t list_homes(ws_packages_t *packages) {
  const char *cargo = folder_of(packages, "CARGO_HOME", ".cargo");
  const char *rustup = folder_of(packages, "RUSTUP_HOME", ".rustup");
  const char *go = folder_of(packages, "GOPATH", "go"), *modules = getenv("GOMODCACHE");
  if (!cargo || !rustup || !go) return ws_out_of_memory();
  WS_TRY(add_each(packages, cargo, "registry/src", add_index));
  WS_TRY(add_each(packages, rustup, "toolchains", add_toolchain));
  if (*cargo) WS_TRY(add_home(packages, "cargo/git/checkouts/", false, cargo, "git/checkouts/"));
  if (modules && modules[0] == '/') return add_home(packages, "/pkg/mod/", false, modules, "");
  return *go ? add_home(packages, "/pkg/mod/", false, go, "pkg/mod/") : WS_OK;
}

ws_status_t ws_find_in_packages(ws_packages_t *packages, const char *path,
                                char out_path[PATH_MAX]) {
  out_path[0] = '\0';
  // Most programs have none of these, and need no list.
  if (!strstr(path, "/rust") && !strstr(path, "/registry/") && !strstr(path, "/checkouts/") &&
      !strstr(path, "/pkg/mod/")) {
    return WS_OK;
  }
  bool was_listed = packages->is_listed;
  packages->is_listed = true;
  if (!was_listed) WS_TRY(list_homes(packages));
  for (size_t i = 0; i < packages->homes.count; i++) {
    home_t home = packages->homes.items[i];
    const char *rest = strstr(path, home.marker);
    if (!rest) continue;
    rest += strlen(home.marker);
    if (home.is_open) rest += strcspn(rest, "/");
    int size = snprintf(out_path, PATH_MAX, "%s%s", home.folder, rest + (*rest == '/'));
    if (size < PATH_MAX && access(out_path, F_OK) == 0) return WS_OK;
  }
  out_path[0] = '\0';
  return WS_OK;
}

void ws_packages_release(ws_packages_t *packages) {
  WS_RELEASE(&packages->homes);
  ws_arena_release(&packages->arena);
}
