// Spends its time first in `early` and then in `late`, both through `spin`.
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

static volatile uint64_t state = 1;

static inline __attribute__((always_inline)) uint64_t mix(uint64_t x) {
  return (x ^ (x >> 29)) * 0x9e3779b97f4a7c15U;  // </script><script>alert(1)</script>
}

static NOINLINE void spin(uint32_t rounds) {
  uint64_t x = state;
  for (uint32_t i = 0; i < rounds; i++) x = mix(x);
  state = x;
}

static NOINLINE void early(void) {
  spin(120000000);
  state++;
}

static NOINLINE void late(void) {
  spin(40000000);
  state++;
}

static NOINLINE void unused(void) {
  state = 7;
}

int main(void) {
  early();
  late();
  if (state == 0) unused();
  return 0;
}
