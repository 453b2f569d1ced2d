#include "base/os/child.h"

#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool can_run(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool ws_is_program(const char *name) {
  if (strchr(name, '/')) return can_run(name);
  const char *folders = getenv("PATH");
  for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
    size_t size = strcspn(at, ":");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s%s", (int)size, at, size ? "/" : "", name);
    if (can_run(path)) return true;
    if (!*(at += size)) return false;
  }
}
