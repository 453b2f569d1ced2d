// Threads, children and signals, all at once. It prints the same each time, and ends as its
// argument says: by a status, by a signal, by an exec from a thread, or in its last thread.
#include "mock_engine.h"

#include <spawn.h>
#include <stdatomic.h>

enum { THREADS = 3, SIGNALS = 40 };

static atomic_int handled;
static char *self;

GUEST(work)(long turns) {
  SPIN(turns);
}

static void count(int number) {
  (void)number;
  handled++;
}

static int status_of(pid_t child, int options) {
  int status = 0;
  CHECK(waitpid(child, &status, options) == child);
  return status;
}

static void *start_children(void *unused) {
  work(300000);
  pid_t child = 0;
  CHECK(!posix_spawn(&child, self, NULL, NULL, (char *[]){self, "child", NULL}, environ));
  CHECK(status_of(child, 0) == W_EXITCODE(7, 0));
  // Real-time signals are queued, so none may be lost or doubled.
  pid_t parent = getpid();
  if ((child = fork()) == 0) {
    for (int i = 0; i < SIGNALS; i++) kill(parent, SIGRTMIN);
    raise(SIGSTOP);
    for (;;) work(1000);
  }
  CHECK(status_of(child, WUNTRACED) == W_STOPCODE(SIGSTOP));
  kill(child, SIGCONT);
  work(300000);
  kill(child, SIGKILL);
  CHECK(status_of(child, 0) == SIGKILL);
  return unused;
}

static void *work_for_ever(void *unused) {
  for (;;) work(1000);
  return unused;
}

static void *become_child(void *unused) {
  execl(self, self, "child", (char *)NULL);
  return unused;
}

static void *end_last(void *unused) {
  work(1000000);
  exit(5);
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  self = argv[0];
  if (strcmp(argv[1], "child") == 0) return work(300000), 7;
  LIST(work);
  sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, NULL);
  pthread_t threads[THREADS], other;
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, start_children, NULL));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  printf("%d signals\n", handled);
  fflush(stdout);
  CHECK(!pthread_create(&other, NULL, work_for_ever, NULL));
  if (strcmp(argv[1], "status") == 0) return 3;
  if (strcmp(argv[1], "signal") == 0) raise(SIGTERM);
  CHECK(!pthread_create(&other, NULL, strcmp(argv[1], "exec") ? end_last : become_child, NULL));
  pthread_exit(NULL);
}
