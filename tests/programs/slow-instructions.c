// In each loop one instruction takes nearly all the time: a division, or a store that faults.
#include <stdint.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum { PAGE = 4096, PAGES = 30000 };

static volatile uint32_t state = 7;

static inline uint32_t quotient(uint32_t a, uint32_t b) {
  return a / b;
}

static NOINLINE void divide(void) {
  uint32_t x = state;
  uint32_t divisor = state;
#pragma nounroll
  for (uint32_t i = 30000000; i > 0; i--) {
    x = quotient(x, divisor);
    x |= 0xf0000000;
  }
  state = x;
}

static NOINLINE void touch_pages(volatile uint32_t *memory) {
  uint32_t x = state;
#pragma nounroll
  for (volatile uint32_t *at = memory; at < memory + PAGES * (PAGE / 4);) {
    at += PAGE / 4;
    x *= x + 3;
    *at = x;
    x ^= x >> 5;
  }
}

int main(void) {
  divide();
  touch_pages(malloc((PAGES + 1) * PAGE));
  return 0;
}
