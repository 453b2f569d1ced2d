// Four threads with 1, 2, 3 and 4 parts of the work. It prints the id of each, and its CPU time in
// nanoseconds before and after.
#include <emscripten.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

enum { THREAD_COUNT = 4, PART = 60 * 1000 * 1000 };

static volatile uint64_t state = 1;

// Emscripten has no clock for a thread's CPU time.
// clang-format off
EM_JS(double, cpu_time, (void), {
  return parseInt(require('fs').readFileSync('/proc/thread-self/schedstat', 'utf8'));
})
EM_JS(int, thread_id, (void), {
  return parseInt(require('fs').readFileSync('/proc/thread-self/stat', 'utf8'));
})
// clang-format on

typedef struct facts_t {
  int id;
  double start, end;
} facts_t;

#define WORK(name, parts)                                                           \
  __attribute__((noinline)) static void *name(void *out_facts) {                    \
    uint64_t x = state;                                                             \
    double start = cpu_time();                                                      \
    for (int i = 0; i < (parts)*PART; i++) x = (x ^ x >> 29) * 0x9e3779b97f4a7c15U; \
    *(facts_t *)out_facts = (facts_t){thread_id(), start, cpu_time()};              \
    state = x;                                                                      \
    return NULL;                                                                    \
  }

WORK(one, 1)
WORK(two, 2)
WORK(three, 3)
WORK(four, 4)

int main(void) {
  void *(*const works[THREAD_COUNT])(void *) = {one, two, three, four};
  pthread_t threads[THREAD_COUNT];
  facts_t facts[THREAD_COUNT];
  for (int i = 0; i < THREAD_COUNT; i++) pthread_create(&threads[i], NULL, works[i], &facts[i]);
  for (int i = 0; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREAD_COUNT; i++) {
    printf("%c{\"id\": %d, \"start\": %.0f, \"end\": %.0f}", i ? ',' : '[', facts[i].id,
           facts[i].start, facts[i].end);
  }
  puts("]");
  return 0;
}
