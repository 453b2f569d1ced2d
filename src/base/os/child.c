#include "base/os/child.h"

#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>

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
