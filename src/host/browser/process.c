#include "host/browser/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/child.h"
#include "base/os/temporary.h"

// Chromium reads the protocol from the first, and writes it to the second.
enum { COMMANDS_DESCRIPTOR = 3, ANSWERS_DESCRIPTOR = 4, FIRST_FREE_DESCRIPTOR };

static const char *const programs[] = {"chromium", "chromium-browser", "google-chrome",
                                       "google-chrome-stable"};

static const char *const fixed_flags[] = {
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-sync",
    "--disable-breakpad",
    // A page that is leaving waits for its workers to be saved, and must not be taken for hung.
    "--disable-hang-monitor",
    // A page that came back from that cache would no longer be sampled.
    "--disable-back-forward-cache",
    // With it, a page that gives way to another of its site would not be heard to its end.
    "--disable-features=RenderDocument",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
};

// V8's profiler charges a function to its caller if it was inlined, or if it has not yet been told
// of the function's optimised code. It is told in a task, or by an interrupt that neither loops nor
// optimised leaf functions serve, so a loop that calls only those can stay wrong to its end.
// Therefore all code is made before any runs. samples.c says so in the profile.
static const char sampling_flags[] =
    "--js-flags=--no-wasm-inlining --no-liftoff --no-wasm-lazy-compilation";

// Counting makes baseline frames up to half as large again. V8 starts with 984 KB.
static const char counting_flags[] = "--js-flags=--stack-size=1600";

static ws_status_t find_program(const char *given, const char **out_program) {
  *out_program = given;
  if (given) return ws_is_program(given) ? WS_OK : ws_error("%s: there is no such program", given);
  for (size_t i = 0; i < WS_COUNT_OF(programs); i++) {
    *out_program = programs[i];
    if (ws_is_program(programs[i])) return WS_OK;
  }
  return ws_error("neither Chromium nor Chrome is on the path; install one, or pass --browser");
}

// It makes a socket in TMPDIR, and the path of a socket has room for few bytes.
static void keep_files_in(const char *folder) {
  enum { LONGEST_FOLDER = 56 };
  setenv("CHROME_CONFIG_HOME", folder, 1);
  setenv("TMPDIR", strlen(folder) > LONGEST_FOLDER && chdir(folder) == 0 ? "." : folder, 1);
}

static _Noreturn void become_browser(const ws_browser_options_t *options,
                                     const ws_browser_t *browser, const char *folder) {
  enum { OTHER_WORD_COUNT = 9 };
  char profile[PATH_MAX + 32], path[PATH_MAX];
  snprintf(profile, sizeof profile, "--user-data-dir=%s/profile", folder);
  bool has_path = strchr(browser->program, '/') && browser->program[0] != '/' &&
                  realpath(browser->program, path);
  const char *words[WS_COUNT_OF(fixed_flags) + OTHER_WORD_COUNT] = {
      has_path ? path : browser->program, profile};
  size_t count = 2;
  for (size_t i = 0; i < WS_COUNT_OF(fixed_flags); i++) words[count++] = fixed_flags[i];
  if (options->is_headless) {
    words[count++] = "--headless";
    // Nobody is there to click.
    words[count++] = "--disable-popup-blocking";
  }
  words[count++] = options->is_sampled ? sampling_flags : counting_flags;
  if (geteuid() == 0) words[count++] = "--no-sandbox";  // It has none for root.
  // Otherwise it tries the same port of ::1 first, which anyone could take.
  if (options->visits_own_server)
    words[count++] = "--host-resolver-rules=MAP *.localhost 127.0.0.1";
  words[count] = "about:blank";

  keep_files_in(folder);
  int devtools = fcntl(browser->devtools, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
  dup2(browser->log, STDOUT_FILENO);
  dup2(browser->log, STDERR_FILENO);
  dup2(devtools, COMMANDS_DESCRIPTOR);
  dup2(devtools, ANSWERS_DESCRIPTOR);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execvp(words[0], (char *const *)words);
  perror(words[0]);
  _exit(EXIT_FAILURE);
}

static pid_t parent_of(const char *process) {
  char path[NAME_MAX + 16], text[256] = "";
  snprintf(path, sizeof path, "/proc/%s/stat", process);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  (void)!read(file, text, sizeof text - 1);
  close(file);
  const char *rest = strrchr(text, ')');
  return rest && strlen(rest) > strlen(") S ") ? (pid_t)strtol(rest + strlen(") S "), NULL, 10) : 0;
}

// Orphans become this process's children, also those that have left the browser's group.
static void kill_descendants(void) {
  do {
    DIR *processes = opendir("/proc");
    if (!processes) return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
      pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
      if (process > 0 && parent_of(entry->d_name) == getpid()) kill(process, SIGKILL);
    }
    closedir(processes);
  } while (wait(NULL) > 0);
}

static _Noreturn void guard(const ws_browser_options_t *options, const ws_browser_t *browser) {
  // Neither a signal to the group nor one to all of that name may take it along.
  setsid();
  prctl(PR_SET_NAME, "browser guard");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int stream = 0; stream <= STDERR_FILENO; stream++) dup2(null, stream);
  char *folder = ws_temporary_folder_create();
  if (!folder) dprintf(browser->log, "neither TMPDIR nor /tmp can hold its profile\n");
  if (folder && fork() == 0) become_browser(options, browser, folder);
  memset(program_invocation_name, ' ', strlen(program_invocation_name));
  close(browser->devtools);
  char nothing;
  (void)!read(browser->leash, &nothing, 1);
  kill_descendants();
  ws_temporary_folder_remove(folder);
  _exit(0);
}

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value;
}

ws_status_t ws_browser_start(const ws_browser_options_t *options, ws_browser_t *out_browser) {
  *out_browser = (ws_browser_t){0};
  const char *program;
  WS_TRY(find_program(options->program, &program));
  if (!options->is_headless && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) {
    return ws_error("there is no display for the browser's window; pass --headless");
  }
  int devtools[2] = {-1, -1}, leash[2] = {-1, -1}, log = memfd_create("browser", MFD_CLOEXEC);
  bool is_ready = log >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, devtools) == 0 &&
                  pipe2(leash, O_CLOEXEC) == 0;
  pid_t guardian = is_ready ? fork() : -1;
  int error = errno;
  if (guardian == 0) {
    close(devtools[0]);
    close(leash[1]);
    guard(options, &(ws_browser_t){program, devtools[1], log, leash[0], 0});
  }
  close(devtools[1]);
  close(leash[0]);
  *out_browser = (ws_browser_t){program, devtools[0], log, leash[1], guardian};
  return guardian > 0 ? WS_OK : ws_system_error(error, "cannot start %s", program);
}

ws_status_t ws_browser_failure(const ws_browser_t *browser) {
  char text[2048] = "";
  off_t size = lseek(browser->log, 0, SEEK_CUR), room = sizeof text - 1;
  (void)!pread(browser->log, text, (size_t)room, size > room ? size - room : 0);
  const char *last = "it printed nothing";
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (!strstr(last, ":FATAL:")) last = line;
  }
  return ws_error("%s did not start: %s", browser->program, last);
}

void ws_browser_stop(ws_browser_t *browser) {
  if (!browser->program) return;
  close(browser->leash);
  if (browser->guardian > 0) waitpid(browser->guardian, NULL, 0);
  close(browser->devtools);
  close(browser->log);
  *browser = (ws_browser_t){0};
}
