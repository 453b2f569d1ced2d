// Lets a plain C program pass for an engine: under the name of Wasmer, it lists some of its own
// functions in a perf map. Those keep frame pointers, and the rest of the program need not.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                           \
  do {                                                                             \
    if (!(condition)) {                                                            \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, strerror(errno)); \
      exit(99);                                                                    \
    }                                                                              \
  } while (0)

// Each has a section of its own, whose bounds the linker gives.
#define GUEST(name)                                                \
  extern const char __start_guest_##name[], __stop_guest_##name[]; \
  __attribute__((noipa, section("guest_" #name),                   \
                 optimize("O0", "no-omit-frame-pointer"))) static void name

#define LIST(name) list_code(#name, __start_guest_##name, __stop_guest_##name)

static inline void list_code(const char *name, const char *start, const char *end) {
  static pid_t last;
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  static FILE *map;
  // Alone, nobody would remove it.
  if (getenv("MOCK_UNLISTED")) return;
  if (last != getpid()) CHECK(map = fopen(path, "we"));
  last = getpid();
  fprintf(map, "%p %zx %s\n", (const void *)start, (size_t)(end - start), name);
  fflush(map);
}

static inline double seconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define SPIN(turns) \
  for (volatile long i = (turns); i > 0; i--) continue

// Repeats a statement until the thread has used so much more CPU time.
#define FOR_CPU_SECONDS(seconds)                                     \
  for (double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
       seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;)
