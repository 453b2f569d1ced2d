// A plug-in whose host times each phase with the thread's CPU clock. The comments after statements
// let a test find their lines.
#include <stdint.h>

#ifndef HOST
#define HOST "host"
#endif
#define IMPORT(name) __attribute__((import_module(HOST), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))
#define NOINLINE __attribute__((noinline))
#define MIX(x) ((x) = ((x) ^ ((x) >> 29)) * 0x9e3779b97f4a7c15U)

enum { START, PLAIN, FIRST, SECOND, INLINED, MEMORY, IMPORTED, FILL };

IMPORT("end-phase") void end_phase(uint32_t phase);
IMPORT("work") void work(uint32_t amount);

static volatile uint64_t state = 1;
static volatile uint32_t unit = 3000000;
uint8_t buffer[1 << 18];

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
  state = x;
  end_phase(FIRST);
  for (uint32_t i = 7 * unit; i > 0; i--) MIX(x);  // second
  state = x;
  end_phase(SECOND);
  state = inlined(x);
  end_phase(INLINED);
}

static NOINLINE void touch(void) {
  volatile uint8_t *bytes = buffer;
  for (uint32_t i = 8 * unit; i > 0; i--) bytes[i % sizeof buffer] += 3;  // memory
}

static NOINLINE void ask_host(void) {
  work(unit);
  state = state + 1;
}

static NOINLINE void fill(void) {
  for (int i = 0; i < 2000; i++) __builtin_memset(buffer, (int)state, unit / 12);
}

EXPORT("called-back") void called_back(void) {
  uint64_t x = state;
  for (uint32_t i = unit; i > 0; i--) MIX(x);
  state = x;
}

EXPORT("run") void run(uint32_t rounds) {
  end_phase(START);
  for (; rounds > 0; rounds--) {
    plain();
    end_phase(PLAIN);
    three_loops();
    touch();
    end_phase(MEMORY);
    ask_host();
    end_phase(IMPORTED);
    fill();
    end_phase(FILL);
  }
}
