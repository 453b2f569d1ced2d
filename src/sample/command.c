#include "sample/command.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "sample/witness.h"

enum {
  EXIT_CANNOT_RUN = 126,
  EXIT_NOT_FOUND = 127,
  // For the rest of a traced job to handle Ctrl-Z, which it cannot once its tracer has stopped.
  STOP_DELAY = 30 * 1000 * 1000,
  SHORTEST_TURN = 100 * 1000,
  STATUSES_AT_ONCE = 64,
  SIGNALS_AT_ONCE = 8,
};

typedef struct run_t {
  const ws_command_options_t *options;
  ws_ending_t *ending;
  ws_witness_t witness;
  pid_t child;
  int socket;  // To the child, until its exec.
  int signals;
  ws_source_t *source;
  bool has_ended;
  bool is_asked_to_stop;
  int stop_signal;  // With which the child is stopped, or 0.
  uint64_t stop_time;
  ws_status_t status;
} run_t;

static sigset_t inherited_mask;

static sigset_t held_signals(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  sigset_t set;
  sigfillset(&set);
  for (size_t i = 0; i < WS_COUNT_OF(faults); i++) sigdelset(&set, faults[i]);
  return set;
}

void ws_hold_signals(void) {
  sigset_t set = held_signals();
  pthread_sigmask(SIG_BLOCK, &set, &inherited_mask);
}

static _Noreturn void become_command(char *const *argv, int socket, void (*on_child)(int)) {
  // Whoever kills wasmscope means the command. If that has happened, the socket is closed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  char go;
  if (read(socket, &go, 1) != 1) _exit(EXIT_CANNOT_RUN);
  signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
  execvp(argv[0], argv);
  int error = errno;
  send(socket, &error, sizeof error, MSG_NOSIGNAL);
  _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static ws_status_t fork_child(run_t *run) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    return ws_system_error(errno, "cannot make a socket");
  }
  // An ignored SIGCHLD would throw the exit status away.
  void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
  run->child = fork();
  int error = errno;
  close(sockets[run->child == 0 ? 0 : 1]);
  if (run->child == 0) become_command(run->options->argv, sockets[1], on_child);
  run->socket = sockets[0];
  return run->child < 0 ? ws_system_error(error, "cannot start a process") : WS_OK;
}

// When the command closes a pipe, its other end must see that. What this process has opened itself
// closes on exec.
static void drop_inherited_files(void) {
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  DIR *folder = null < 0 ? NULL : opendir("/proc/self/fd");
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0) {
      dup3(null, descriptor, O_CLOEXEC);
    }
  }
  if (folder) closedir(folder);
  if (null >= 0) close(null);
}

static void pass_on(run_t *run, const struct signalfd_siginfo *received) {
  int number = (int)received->ssi_signo;
  pid_t sender = (pid_t)received->ssi_pid;
  // A child's state has changed, or a write of ours has failed.
  if ((number == SIGCHLD && received->ssi_code > 0) || sender == getpid()) return;
  if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
    run->ending->received_signal = number;
  }
  if (ws_stops_a_job(number)) run->is_asked_to_stop = true;
  if (number == SIGCONT) {
    run->is_asked_to_stop = false;
    run->stop_signal = 0;
  }
  bool has_reached_child =
      ws_witness_has_received(&run->witness, number) && getpgid(run->child) == getpgrp();
  if (!has_reached_child && sender != run->child) kill(run->child, number);
}

// One at a time, since the witness looks at those that are still pending.
static void read_signals(run_t *run) {
  struct signalfd_siginfo received;
  for (int i = 0; i < SIGNALS_AT_ONCE && read(run->signals, &received, sizeof received) > 0; i++) {
    pass_on(run, &received);
  }
}

static uint64_t nanoseconds_of(struct timeval time) {
  return (uint64_t)time.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static void see_end(run_t *run, int status) {
  run->has_ended = true;
  if (WIFEXITED(status)) run->ending->exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) run->ending->signal = WTERMSIG(status);
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  run->ending->cpu_time = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
}

// Gives whether there may be more.
static bool read_statuses(run_t *run) {
  bool traces = run->source && run->source->see_status;
  for (int i = 0; i < STATUSES_AT_ONCE && !run->has_ended; i++) {
    int status = 0;
    pid_t thread = traces ? waitpid(-1, &status, WNOHANG | __WALL) : 0;
    if (thread <= 0 && !(traces && run->source->traces_all)) {
      thread = waitpid(run->child, &status, WNOHANG | WUNTRACED | WCONTINUED);
    }
    if (thread <= 0) return false;
    int stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    if (traces) stop_signal = run->source->see_status(run->source, thread, status);
    if (thread != run->child) continue;
    if (WIFEXITED(status) || WIFSIGNALED(status)) see_end(run, status);
    run->stop_signal = stop_signal;
    if (stop_signal) run->stop_time = ws_clock_now(CLOCK_MONOTONIC) + (traces ? STOP_DELAY : 0);
  }
  return true;
}

// The shell must see the job stop. But who sends SIGSTOP to the command will continue only that.
static bool must_stop(const run_t *run) {
  return ws_stops_a_job(run->stop_signal) || (run->stop_signal && run->is_asked_to_stop);
}

static void stop_as_child_did(run_t *run) {
  sigset_t set;
  sigpending(&set);
  if (!sigismember(&set, SIGCONT)) {
    sigemptyset(&set);
    sigaddset(&set, run->stop_signal);
    raise(run->stop_signal);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
  }
  run->stop_signal = 0;
}

static void wait_for_end(run_t *run) {
  ws_source_t *source = run->source;
  struct pollfd awaited[] = {{run->signals, POLLIN, 0},
                             {source ? source->descriptor : -1, POLLIN, 0}};
  for (bool has_statuses = false; !run->has_ended;) {
    uint64_t due = source ? source->drain(source) : WS_NEVER;
    while (source && ws_clock_now(CLOCK_MONOTONIC) < source->awaits_status_until) {
      has_statuses = read_statuses(run);
    }
    if (run->has_ended) return;
    if (must_stop(run) && run->stop_time < due) due = run->stop_time;
    uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
    struct timespec timeout = ws_timespec_of(due > now && !has_statuses ? due - now : 0);
    ppoll(awaited, WS_COUNT_OF(awaited), &timeout, NULL);
    if (awaited[0].revents) read_signals(run);
    if (awaited[0].revents || has_statuses) has_statuses = read_statuses(run);
    if (must_stop(run) && now >= run->stop_time) stop_as_child_did(run);
  }
}

// A source needs descriptors for each thread or processor. The child keeps the limit that it has.
static void raise_descriptor_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// A source that has to wait for a processor loses ticks. From Linux 6.12, a thread that asks for
// short turns goes first.
static void ask_for_prompt_turns(void) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } settings = {0};
  prctl(PR_SET_TIMERSLACK, 1);
  if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) != 0) return;
  settings.runtime = SHORTEST_TURN;
  syscall(SYS_sched_setattr, 0, &settings, 0);
}

// It has a thread of its own because the end of a tracer lets go of all threads, without waking
// those that wait.
static void *follow(void *context) {
  run_t *run = context;
  const ws_command_options_t *options = run->options;
  raise_descriptor_limit();
  if (options->open_source) {
    run->status = options->open_source(options->context, run->child, &run->source);
  }
  if (run->status) return NULL;
  ask_for_prompt_turns();
  uint64_t start = ws_clock_now(CLOCK_MONOTONIC);
  send(run->socket, "", 1, MSG_NOSIGNAL);
  wait_for_end(run);
  run->ending->wall_time = ws_clock_now(CLOCK_MONOTONIC) - start;
  if (run->source) run->source->close(run->source);
  return NULL;
}

static ws_status_t follow_child(run_t *run) {
  pthread_t thread;
  int error = pthread_create(&thread, NULL, follow, run);
  if (error) return ws_system_error(error, "cannot start a thread");
  pthread_join(thread, NULL);
  WS_TRY(run->status);
  if (recv(run->socket, &error, sizeof error, MSG_DONTWAIT) != sizeof error) return WS_OK;
  return ws_system_error(error, "cannot run %s", run->options->argv[0]);
}

ws_status_t ws_run_to_end(const ws_command_options_t *options, ws_ending_t *out_ending) {
  *out_ending = (ws_ending_t){0};
  run_t run = {.options = options, .ending = out_ending, .socket = -1};
  sigset_t set = held_signals();
  run.signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
  ws_status_t status =
      run.signals < 0 ? ws_system_error(errno, "cannot wait for signals") : fork_child(&run);
  if (!status) {
    drop_inherited_files();
    status = ws_witness_start(options->folder, &run.witness);
  }
  if (!status) {
    status = follow_child(&run);
    ws_witness_stop(&run.witness);
  }
  if (run.child > 0 && !run.has_ended) {
    kill(run.child, SIGKILL);
    waitpid(run.child, NULL, 0);
  }
  if (run.socket >= 0) close(run.socket);
  if (run.signals >= 0) close(run.signals);
  return status;
}
