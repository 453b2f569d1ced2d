// Runs phases of different kinds in turn and prints, for each, the nanoseconds of every round.
// The comments after statements let a test find their lines.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wasi/api.h>

#define NOINLINE __attribute__((noinline))
#define MIX(x) ((x) = ((x) ^ ((x) >> 29)) * 0x9e3779b97f4a7c15U)
#define MIX_4(x) (MIX(x), MIX(x), MIX(x), MIX(x))
#define MIX_16(x) (MIX_4(x), MIX_4(x), MIX_4(x), MIX_4(x))
#define MIX_64(x) (MIX_16(x), MIX_16(x), MIX_16(x), MIX_16(x))

enum { PLAIN, FIRST_LINE, SECOND_LINE, INLINED, LEAF, HOST, FILL, PHASES };
enum { ROUNDS = 500 };

static const char *const names[PHASES] = {"plain", "first", "second", "inlined",
                                          "leaf",  "host",  "fill"};
static uint64_t times[PHASES][ROUNDS];
static uint64_t last_time;
static int round_number;
static volatile uint64_t state = 1;
static volatile uint32_t unit = 30000;
uint8_t buffer[1 << 18];

static NOINLINE void end_phase(int phase) {
  __wasi_timestamp_t now = 0;
  (void)!__wasi_clock_time_get(__WASI_CLOCKID_MONOTONIC, 1, &now);
  times[phase][round_number] = now - last_time;
  last_time = now;
}

static NOINLINE void plain(void) {
  uint64_t x = state;
  for (uint32_t i = 6 * unit; i > 0; i--) MIX(x);  // plain
  state = x;
}

static inline __attribute__((always_inline)) uint64_t inlined(uint64_t x) {
  for (uint32_t i = 4 * unit; i > 0; i--) MIX(x);  // inlined
  return x;
}

static NOINLINE void three_loops(void) {
  uint64_t x = state;
  for (uint32_t i = 2 * unit; i > 0; i--) MIX(x);  // first
  end_phase(FIRST_LINE);
  for (uint32_t i = 7 * unit; i > 0; i--) MIX(x);  // second
  end_phase(SECOND_LINE);
  state = inlined(x);
  end_phase(INLINED);
}

static NOINLINE uint64_t leaf(uint64_t x) {
  return MIX_64(x), MIX_64(x), MIX_64(x), MIX_64(x);  // leaf
}

static NOINLINE void call_leaf(void) {
  uint64_t x = state;
  for (uint32_t i = unit / 50; i > 0; i--) x = leaf(x);
  state = x;
}

static NOINLINE void ask_little(void) {
  (void)!__wasi_random_get(buffer, unit);
}

static NOINLINE void ask_much(void) {
  (void)!__wasi_random_get(buffer, 3 * unit);
}

static NOINLINE void fill(void) {
  for (int i = 0; i < 40; i++) memset(buffer, (int)state, 8 * unit);
}

int main(void) {
  end_phase(PLAIN);
  for (round_number = 0; round_number < ROUNDS; round_number++) {
    plain();
    end_phase(PLAIN);
    three_loops();
    call_leaf();
    end_phase(LEAF);
    ask_little();
    ask_much();
    end_phase(HOST);
    fill();
    end_phase(FILL);
  }
  for (int phase = 0; phase < PHASES; phase++) {
    printf("%s", names[phase]);
    for (int i = 0; i < ROUNDS; i++) printf(" %llu", (unsigned long long)times[phase][i]);
    printf("\n");
  }
  return 0;
}
