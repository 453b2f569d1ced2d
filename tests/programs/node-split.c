// Runs phases of different kinds in turn, and prints the CPU time of each in nanoseconds. The
// comments after statements let a test find their lines.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <wasi/api.h>

#define NOINLINE __attribute__((noinline))
#define MIX(x) ((x) = ((x) ^ ((x) >> 29)) * 0x9e3779b97f4a7c15U)
#define MIX_4(x) (MIX(x), MIX(x), MIX(x), MIX(x))
#define MIX_16(x) (MIX_4(x), MIX_4(x), MIX_4(x), MIX_4(x))
#define MIX_64(x) (MIX_16(x), MIX_16(x), MIX_16(x), MIX_16(x))

enum { FIRST, SECOND, INLINED, MEMORY, SMALL, BESIDE, LEAF, PHASES };
enum { CELLS = 1024, SHORT_ROUNDS = 50 };

static const char *const names[PHASES] = {"first", "second", "inlined", "memory",
                                          "small", "beside", "leaf"};
static uint64_t times[PHASES];
static uint64_t last_time;
static volatile uint64_t state = 1;
static volatile uint32_t unit = 50000;
static volatile uint64_t cells[CELLS];

static NOINLINE void end_phase(int phase) {
  __wasi_timestamp_t now = 0;
  (void)!__wasi_clock_time_get(__WASI_CLOCKID_THREAD_CPUTIME_ID, 1, &now);
  times[phase] += now - last_time;
  last_time = now;
}

static inline __attribute__((always_inline)) uint64_t inlined(uint64_t x) {
  for (uint32_t i = 4 * unit; i > 0; i--) MIX(x);  // inlined
  return x;
}

static NOINLINE void four_loops(void) {
  uint64_t x = state;
  for (uint32_t i = 2 * unit; i > 0; i--) MIX(x);  // first
  end_phase(FIRST);
  for (uint32_t i = 7 * unit; i > 0; i--) MIX(x);  // second
  end_phase(SECOND);
  x = inlined(x);
  end_phase(INLINED);
  for (uint32_t i = 3 * unit; i > 0; i--) cells[i % CELLS] = MIX(x);  // memory
  end_phase(MEMORY);
  state = x;
}

// The module calls it, and V8 inlines it.
static NOINLINE uint64_t small(uint64_t x, uint32_t count) {
#pragma clang loop unroll(disable)
  for (uint32_t i = count; i > 0; i--) MIX(x);  // small
  return x;
}

static NOINLINE void call_small(void) {
  uint64_t x = state;
  for (int i = 0; i < 100; i++) x = small(x, unit / 20);  // call
  end_phase(SMALL);
  for (uint32_t i = 3 * unit; i > 0; i--) MIX(x);  // beside
  end_phase(BESIDE);
  state = x;
}

static NOINLINE uint64_t leaf(uint64_t x) {
  return MIX_64(x), MIX_64(x), MIX_64(x), MIX_64(x);
}

static NOINLINE void call_leaf(void) {
  uint64_t x = state;
  for (uint32_t i = unit / 80; i > 0; i--) x = leaf(x);
  state = x;
  end_phase(LEAF);
}

int main(int argc, char **argv) {
  end_phase(FIRST);
  times[FIRST] = 0;
  // Short rounds let V8 optimize. Long ones keep the shares steady when a busy machine delays
  // ticks.
  long count = SHORT_ROUNDS + (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
  for (long round = 0; round < count; round++) {
    if (round == SHORT_ROUNDS) unit *= 100;
    four_loops();
    call_small();
    call_leaf();
  }
  for (int phase = 0; phase < PHASES; phase++) {
    printf("%s %llu\n", names[phase], (unsigned long long)times[phase]);
  }
  return 0;
}
