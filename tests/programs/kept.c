// The program behind tests/fixtures/compat. It has no libc, so that its recordings are small.
#include <stdint.h>

#define NOT_INLINED __attribute__((noinline))

__attribute__((import_module("wasi_snapshot_preview1"), import_name("random_get"))) int random_get(
    void *bytes, uint32_t size);

static uint8_t noise[1 << 18];
static volatile uint32_t result;

static uint32_t mix(uint32_t state) {
  return (state ^ state >> 15) * 2654435761U + 1;
}

NOT_INLINED static void spin(uint32_t rounds) {
  while (rounds--) result = mix(result);
}

NOT_INLINED static void never_called(void) {
  result = 0;
}

NOT_INLINED static void descend(uint32_t depth) {
  switch (depth) {
    case 0:
      random_get(noise, sizeof noise);
      return;
    case 1:
      spin(9000000);
      break;
    case 2:
      spin(3000000);
      break;
    case 7:
      never_called();
      break;
    default:
      break;
  }
  descend(depth - 1);
  result++;
}

__attribute__((export_name("_start"))) void start(void) {
  for (int i = 0; i < 3; i++) descend(4);
}

__attribute__((export_name("crash"))) void crash(void) {
  descend(0);
  __builtin_trap();
}
