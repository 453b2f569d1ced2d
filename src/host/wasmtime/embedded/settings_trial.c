#include "host/wasmtime/embedded/settings_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wasmtime.h>

#include "base/os/file.h"

enum { LONGEST_ANSWER = 4096 };

static void leave(int signal_number) {
  (void)signal_number;
  _exit(1);
}

// Success is a NUL, since the child's status is lost where SIGCHLD is ignored.
static _Noreturn void make_engine(const ws_settings_t *settings, int answer) {
  signal(SIGABRT, leave);
  dup2(answer, STDERR_FILENO);
  setenv("RUST_BACKTRACE", "0", true);
  unsetenv("RUST_LIB_BACKTRACE");
  unsetenv("RUST_LOG");
  wasm_config_t *config = wasm_config_new();
  ws_settings_configure(settings, config);
  wasm_engine_new_with_config(config);
  _exit(write(STDERR_FILENO, "", 1) != 1);
}

// Rust's panic has the error between these words, and each of its causes on a line.
static ws_status_t refusal_in(const char *panic) {
  static const char before[] = "`Err` value: ", causes[] = "Caused by:";
  const char *at = strstr(panic, before), *end = strstr(panic, "\nnote: ");
  at = at ? at + strlen(before) : panic;
  if (!end || end < at) end = at + strlen(at);
  ws_writer_t text = {0};
  for (size_t size; (at += strspn(at, " \n")) < end; at += size) {
    size = strcspn(at, "\n");
    if (strncmp(at, causes, size) != 0) ws_write_format(&text, ": %.*s", (int)size, at);
  }
  ws_status_t status = ws_error("Wasmtime refuses these settings%s", ws_writer_text(&text));
  ws_writer_release(&text);
  return status;
}

ws_status_t ws_settings_try(const ws_settings_t *settings) {
  WS_TRY(ws_settings_check_keys(settings));
  if (!ws_settings_reach_engine(settings)) return WS_OK;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ws_system_error(errno, "cannot try the settings");
  pid_t child = fork();
  if (child == 0) make_engine(settings, ends[1]);
  ws_status_t status = child < 0 ? ws_system_error(errno, "cannot try the settings") : WS_OK;
  close(ends[1]);
  ws_writer_t answer = {0};
  if (!status) status = ws_file_read_some(ends[0], "trying the settings", LONGEST_ANSWER, &answer);
  close(ends[0]);
  while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
  if (!status && (answer.size == 0 || answer.data[answer.size - 1] != 0)) {
    status = refusal_in(ws_writer_text(&answer));
  }
  ws_writer_release(&answer);
  return status;
}
