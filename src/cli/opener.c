#include "cli/opener.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/index.h"
#include "base/os/child.h"
#include "base/os/clock.h"

static const char *const programs[] = {"xdg-open", "chromium", "google-chrome", "firefox"};

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static ws_status_t make_folder(ws_writer_t *path, const char *name) {
  ws_write_format(path, "%s", name);
  if (mkdir(ws_writer_text(path), 0700) == 0 || errno == EEXIST) return WS_OK;
  return ws_system_error(errno, "%s", ws_writer_text(path));
}

ws_status_t ws_choose_page_path(const char *profile_path, ws_writer_t *inout_path) {
  const char *cache = variable("XDG_CACHE_HOME"), *home = variable("HOME");
  if (!cache && !home) return ws_error("there is no home folder for the page; name a file with -o");
  if (!cache) ws_write_format(inout_path, "%s", home);
  WS_TRY(make_folder(inout_path, cache ? cache : "/.cache"));
  WS_TRY(make_folder(inout_path, "/wasmscope"));
  WS_TRY(make_folder(inout_path, "/pages"));
  char resolved[PATH_MAX];
  if (realpath(profile_path, resolved)) profile_path = resolved;
  ws_write_format(inout_path, "/%016" PRIx64 ".html", ws_hash(profile_path, strlen(profile_path)));
  return ws_writer_status(inout_path);
}

static ws_status_t choose_program(const char **out_program) {
  if ((*out_program = variable("BROWSER"))) return WS_OK;
  if (!variable("DISPLAY") && !variable("WAYLAND_DISPLAY")) return ws_error("there is no display");
  for (size_t i = 0; i < WS_COUNT_OF(programs); i++) {
    *out_program = programs[i];
    if (ws_is_program(programs[i])) return WS_OK;
  }
  return ws_error("no browser is on the path; name one in BROWSER");
}

// An opener ends at once, and a browser that was not yet running goes on.
static bool fails_soon(pid_t process) {
  enum { LOOK_COUNT = 100, PAUSE = 10 * 1000 * 1000 };
  struct timespec pause = ws_timespec_of(PAUSE);
  int status = 0;
  for (int i = 0; i < LOOK_COUNT && waitpid(process, &status, WNOHANG) == 0; i++) {
    nanosleep(&pause, NULL);
  }
  return status != 0;
}

static ws_status_t start(const char *program, char *path) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  for (int stream = 0; stream <= STDERR_FILENO; stream++) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t process;
  int error = posix_spawnp(&process, program, &actions, &attributes,
                           (char *[]){(char *)program, path, NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error) return ws_system_error(error, "cannot run %s", program);
  return fails_soon(process) ? ws_error("%s failed", program) : WS_OK;
}

ws_status_t ws_open_page(const char *path) {
  char resolved[PATH_MAX];
  const char *program;
  if (!realpath(path, resolved)) return ws_system_error(errno, "%s", path);
  ws_status_t status = choose_program(&program);
  if (!status) status = start(program, resolved);
  return ws_status_prefix(status, "wrote %s, but cannot open it", path);
}
