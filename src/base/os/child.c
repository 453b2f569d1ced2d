#include "base/os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/os/clock.h"

enum { SHORTEST_PAUSE = 20 * 1000 * 1000 };

// Node puts these back when a signal ends it, but not if the preload has caught that signal.
typedef struct streams_t {
  bool is_terminal;
  struct termios modes;
  int flags[STDERR_FILENO + 1];
} streams_t;

static streams_t save_streams(void) {
  streams_t streams;
  streams.is_terminal = tcgetattr(STDIN_FILENO, &streams.modes) == 0;
  for (int i = 0; i <= STDERR_FILENO; i++) streams.flags[i] = fcntl(i, F_GETFL);
  return streams;
}

static void restore_streams(const streams_t *streams) {
  if (streams->is_terminal && tcgetpgrp(STDIN_FILENO) == getpgrp()) {
    tcsetattr(STDIN_FILENO, TCSANOW, &streams->modes);
  }
  for (int i = 0; i <= STDERR_FILENO; i++) {
    if (streams->flags[i] >= 0) fcntl(i, F_SETFL, streams->flags[i]);
  }
}

static ws_status_t spawn(char *const *argv, const sigset_t *mask, pid_t *out_child) {
  posix_spawnattr_t attributes;
  if (posix_spawnattr_init(&attributes) != 0) return ws_out_of_memory();
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawnp(out_child, argv[0], NULL, &attributes, argv, environ);
  posix_spawnattr_destroy(&attributes);
  if (error == ENOENT) return ws_error("there is no node on the path; install Node 20 or newer");
  return error ? ws_system_error(error, "cannot start node") : WS_OK;
}

// Ctrl-C comes from the terminal, which has sent it to the child as well.
static void pass_on(const siginfo_t *received, pid_t child, int signals) {
  uint8_t number = (uint8_t)received->si_signo;
  bool is_told = signals < 0 || write(signals, &number, 1) == 1;
  if (!is_told || number != SIGINT || received->si_code != SI_KERNEL) kill(child, number);
}

static uint64_t nanoseconds_of(struct timeval time) {
  return (uint64_t)time.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

ws_status_t ws_child_run(const ws_child_options_t *options, ws_child_result_t *out_result) {
  static const int awaited[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
  *out_result = (ws_child_result_t){0};
  sigset_t set, before;
  sigemptyset(&set);
  for (size_t i = 0; i < WS_COUNT_OF(awaited); i++) sigaddset(&set, awaited[i]);
  signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &set, &before);

  streams_t streams = save_streams();
  uint64_t start = ws_clock_now(CLOCK_MONOTONIC);
  pid_t child = 0;
  WS_TRY(spawn(options->argv, &before, &child));
  // A closed pipe or a file past its size limit is an error to handle, and must not orphan the
  // child.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  int state = 0;
  struct rusage usage = {0};
  while (wait4(child, &state, WNOHANG, &usage) == 0) {
    if (options->meanwhile) options->meanwhile(options->context);
    // Programs load their modules early, so the pauses grow with the run.
    struct timespec pause =
        ws_timespec_of(SHORTEST_PAUSE + (ws_clock_now(CLOCK_MONOTONIC) - start) / 8);
    siginfo_t received;
    if (sigtimedwait(&set, &received, &pause) < 0 || received.si_signo == SIGCHLD) continue;
    out_result->received_signal = received.si_signo;
    pass_on(&received, child, options->signals);
  }
  out_result->wall_time = ws_clock_now(CLOCK_MONOTONIC) - start;
  out_result->cpu_time = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
  if (WIFEXITED(state)) out_result->exit_code = WEXITSTATUS(state);
  if (WIFSIGNALED(state)) {
    out_result->signal = WTERMSIG(state);
    restore_streams(&streams);
  }
  return WS_OK;
}

void ws_die_of(int signal_number) {
  // A core file of this process would replace the child's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  signal(signal_number, SIG_DFL);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal_number);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
  raise(signal_number);
}
