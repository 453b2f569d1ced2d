// shapes SHAPE [NUMBER [crowded]]
// Spends known CPU times in threads, children and stacks of several shapes.
#include "mock_engine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TURNS = 100000, IDLE_THREADS = 100, FIBER_SIZE = 1 << 20 };

GUEST(first)(void) {
  SPIN(TURNS);
}

GUEST(second)(void) {
  SPIN(TURNS);
}

GUEST(third)(void) {
  SPIN(TURNS);
}

static void *wait_for_ever(void *unused) {
  for (;;) pause();
  return unused;
}

static void start_idle_threads(void) {
  pthread_t thread;
  for (int i = 0; i < IDLE_THREADS; i++) CHECK(!pthread_create(&thread, NULL, wait_for_ever, NULL));
}

// It wakes from a long sleep, and then works in bursts.
static void *run_second(void *unused) {
  pthread_setname_np(pthread_self(), "sleeper");
  usleep(200000);
  for (int i = 0; i < 100; i++, usleep(2000)) FOR_CPU_SECONDS(0.004) second();
  return unused;
}

// Prints the CPU seconds of `first`, `second` and `third`.
static void split(void) {
  pid_t child = fork();
  if (child == 0) {
    execlp("sh", "sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; exec $0 third",
           program_invocation_name, (char *)NULL);
  }
  start_idle_threads();
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, run_second, NULL));
  FOR_CPU_SECONDS(0.8) first();
  pthread_join(thread, NULL);
  waitpid(child, NULL, 0);
}

// It uses the frame pointer's register as any other.
__attribute__((noipa)) static void host_leaf(void) {
#if defined(__x86_64__)
  long turns = TURNS;
  __asm__ volatile("mov $1, %%ebp; 1: dec %0; jnz 1b" : "+r"(turns) : : "rbp", "cc");
#else
  for (volatile long i = TURNS; i > 0; i--) continue;
#endif
}

__attribute__((noipa)) static void host_import(void (*callback)(void)) {
  volatile char frame[3000];
  frame[0] = 0;
  callback();
  frame[1] = frame[0];
}

GUEST(inner)(void) {
  host_import(host_leaf);
}

GUEST(outer)(void) {
  host_import(inner);
}

static void call_outer(void) {
  FOR_CPU_SECONDS(0.2) outer();
}

static void on_signal(int number) {
  (void)number;
  FOR_CPU_SECONDS(0.2) inner();
}

GUEST(raising)(void) {
  raise(SIGUSR1);
}

static void on_fiber(void) {
  ucontext_t fiber, back;
  getcontext(&fiber);
  fiber.uc_stack.ss_size = FIBER_SIZE;
  fiber.uc_stack.ss_sp =
      mmap(NULL, FIBER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fiber.uc_link = &back;
  makecontext(&fiber, call_outer, 0);
  swapcontext(&back, &fiber);
}

static void call_first(void) {
  FOR_CPU_SECONDS(0.2) first();
}

GUEST(descend)(int depth) {
  depth > 1 ? descend(depth - 1) : call_first();
}

GUEST(reading)(int file) {
  static char block[4096];
  for (int i = 0; i < 2000; i++) CHECK(read(file, block, sizeof block) > 0);
}

int main(int argc, char **argv) {
  CHECK(argc >= 2);
  LIST(first), LIST(second), LIST(third), LIST(inner), LIST(outer);
  LIST(raising), LIST(descend), LIST(reading);
  const char *shape = argv[1];
  double number = argc > 2 ? atof(argv[2]) : 0;
  if (argc > 3) start_idle_threads();
  if (strcmp(shape, "split") == 0) split();
  if (strcmp(shape, "third") == 0) FOR_CPU_SECONDS(0.4) third();
  if (strcmp(shape, "host") == 0) call_outer();
  if (strcmp(shape, "mixed") == 0) {
    FOR_CPU_SECONDS(0.5) first();
    call_outer();
    FOR_CPU_SECONDS(0.3) host_leaf();
  }
  if (strcmp(shape, "fiber") == 0) on_fiber();
  if (strcmp(shape, "signal") == 0) signal(SIGUSR1, on_signal), raising();
  if (strcmp(shape, "deep") == 0) descend((int)number);
  if (strcmp(shape, "kernel") == 0) {
    int file = open("/dev/urandom", O_RDONLY);
    // Without one sample outside the kernel, no wasm would be seen to run.
    FOR_CPU_SECONDS(0.015) first();
    FOR_CPU_SECONDS(1) reading(file);
  }
  if (strcmp(shape, "sleep") == 0) usleep((useconds_t)(number * 1e6));
  if (strcmp(shape, "spin") == 0) {
    FOR_CPU_SECONDS(number) first();
    puts("done");
  }
}
