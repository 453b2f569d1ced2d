// work-and-sleep ROUNDS STEPS MICROSECONDS
// Works and sleeps in turn, and prints the nanoseconds of every round of each.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ROUND_LIMIT = 1000 };

static volatile uint64_t state = 1;

static unsigned long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (unsigned long long)time.tv_sec * 1000000000 + (unsigned long long)time.tv_nsec;
}

static __attribute__((noinline)) void work(int steps) {
  uint64_t x = state;
  for (int i = 0; i < steps; i++) x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15U;
  state = x;
}

int main(int count, char **words) {
  static unsigned long long times[2 * ROUND_LIMIT + 1];
  int rounds = count == 4 ? atoi(words[1]) : 0;
  if (rounds < 1 || rounds > ROUND_LIMIT) return 2;
  times[0] = now();
  for (int i = 0; i < rounds; i++) {
    work(atoi(words[2]));
    times[2 * i + 1] = now();
    if (usleep((unsigned)atoi(words[3])) != 0) return 1;
    times[2 * i + 2] = now();
  }
  for (int phase = 0; phase < 2; phase++) {
    printf(phase ? "sleep" : "work");
    for (int i = phase; i < 2 * rounds; i += 2) printf(" %llu", times[i + 1] - times[i]);
    printf("\n");
  }
  return 0;
}
