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

static _Noreturn void serve(int socket, const char *folder) {
  drop_name();
  for (int stream = 0; stream <= STDERR_FILENO; stream++) close(stream);
  for (uint8_t number; read(socket, &number, 1) == 1;) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    if (sigtimedwait(&set, NULL, &(struct timespec){0}) != number) number = 0;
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

bool ws_witness_has_received(const ws_witness_t *witness, int signal) {
  // The kernel signals a group under a lock, which this waits for: the call changes nothing.
  setpgid(witness->process, getpgrp());
  // It may have been stopped with the group, while this process alone was continued.
  siginfo_t state = {0};
  waitid(P_PID, (id_t)witness->process, &state, WSTOPPED | WNOHANG | WNOWAIT);
  if (state.si_pid) {
    kill(witness->process, SIGCONT);
    return false;
  }
  uint8_t number = (uint8_t)signal;
  if (send(witness->socket, &number, 1, MSG_NOSIGNAL) != 1) return false;
  return read(witness->socket, &number, 1) == 1 && number == signal;
}

void ws_witness_stop(const ws_witness_t *witness) {
  // Unless someone has killed it, and it has been waited for.
  if (waitpid(witness->process, NULL, WNOHANG) == 0) {
    kill(witness->process, SIGKILL);
    waitpid(witness->process, NULL, 0);
  }
  close(witness->socket);
}
