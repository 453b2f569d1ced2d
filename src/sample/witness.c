#include "sample/witness.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// `pkill -f wasmscope` must not look like a signal to the group.
static void drop_name(void) {
  prctl(PR_SET_NAME, "signal witness");
  memset(program_invocation_name, ' ', strlen(program_invocation_name));
}

enum { CANCELLED = 0xff };  // An answer that is no signal's number.

// Sending SIGCONT takes back the stop signals that are pending, and the other way round.
static bool has_opposite_pending(int signal) {
  sigset_t pending;
  sigpending(&pending);
  if (ws_stops_a_job(signal)) return sigismember(&pending, SIGCONT);
  return signal == SIGCONT && (sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
                               sigismember(&pending, SIGTTOU));
}

static _Noreturn void serve(int socket, const char *folder) {
  drop_name();
  for (int stream = 0; stream <= STDERR_FILENO; stream++) close(stream);
  for (uint8_t number; read(socket, &number, 1) == 1;) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    if (sigtimedwait(&set, NULL, &(struct timespec){0}) != number) {
      number = has_opposite_pending(number) ? CANCELLED : 0;
    }
    send(socket, &number, 1, MSG_NOSIGNAL);
  }
  // After a fork among threads, it is not safe to walk a folder here.
  if (folder) execlp("rm", "rm", "-rf", "--", folder, (char *)NULL);
  _exit(0);
}

ws_status_t ws_witness_start(const char *folder, ws_witness_t *out_witness) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    return ws_system_error(errno, "cannot make a socket");
  }
  pid_t process = fork();
  int error = errno;
  close(sockets[process == 0 ? 0 : 1]);
  if (process == 0) serve(sockets[1], folder);
  if (process < 0) {
    close(sockets[0]);
    return ws_system_error(error, "cannot start a process");
  }
  *out_witness = (ws_witness_t){process, sockets[0]};
  return WS_OK;
}

// The kernel signals a group under a lock, which this waits for: the call changes nothing.
static void wait_for_senders(const ws_witness_t *witness) {
  setpgid(witness->process, getpgrp());
}

bool ws_witness_has_received(const ws_witness_t *witness, int signal) {
  wait_for_senders(witness);
  // It may have been stopped with the group, while this process alone was continued.
  siginfo_t state = {0};
  waitid(P_PID, (id_t)witness->process, &state, WSTOPPED | WNOHANG | WNOWAIT);
  if (state.si_pid) {
    kill(witness->process, SIGCONT);
    return false;
  }
  uint8_t number = (uint8_t)signal;
  if (send(witness->socket, &number, 1, MSG_NOSIGNAL) != 1) return false;
  if (read(witness->socket, &number, 1) != 1) return false;
  if (number != CANCELLED) return number == signal;
  wait_for_senders(witness);
  return has_opposite_pending(signal);
}

void ws_witness_stop(const ws_witness_t *witness) {
  // Unless someone has killed it, and it has been waited for.
  if (waitpid(witness->process, NULL, WNOHANG) == 0) {
    kill(witness->process, SIGKILL);
    waitpid(witness->process, NULL, 0);
  }
  close(witness->socket);
}
