// A thread spends a quarter of its work in `light` and the rest in `heavy`. It leaks 7 blocks, and
// lends the main thread another, which that frees.
#include <emscripten.h>
#include <emscripten/threading.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

void *volatile kept;
volatile unsigned sink;
static pthread_t thread;

static inline __attribute__((always_inline)) void churn(unsigned steps) {
  unsigned state = sink;
  for (unsigned i = 0; i < steps; i++) state = state * state + i;
  sink = state;
}

__attribute__((noinline)) void light(unsigned steps) {
  churn(steps);
}

__attribute__((noinline)) void heavy(unsigned steps) {
  churn(3 * steps);
}

__attribute__((noinline)) void leak(void) {
  for (int i = 0; i < 7; i++) kept = malloc(1000);
}

__attribute__((noinline)) void *lend(void) {
  return kept = malloc(50000);
}

static void finish(void *lent) {
  pthread_join(thread, NULL);
  free(lent);
  EM_ASM(setTimeout(function() { console.profileEnd(); }));
}

// Turns of many lengths cannot keep step with the samples.
static void *work(void *turns) {
  for (unsigned turn = 0; turn < (size_t)turns; turn++) {
    unsigned steps = 20000 + turn * 7919 % 40000;
    light(steps);
    heavy(steps);
  }
  leak();
  emscripten_async_run_in_main_runtime_thread(EM_FUNC_SIG_VI, finish, lend());
  return NULL;
}

int main(void) {
  bool is_long = EM_ASM_INT(return String(globalThis.location).endsWith('long.html'));
  pthread_create(&thread, NULL, work, (void *)(is_long ? 12000 : 50));
  emscripten_exit_with_live_runtime();
}
