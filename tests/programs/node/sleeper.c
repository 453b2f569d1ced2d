// For Asyncify: each sleep unwinds the stack, and a timer rewinds it.
#include <emscripten.h>

static volatile unsigned sink;

__attribute__((noinline)) void spin(void) {
  for (int i = 0; i < 3000000; i++) sink += i;
}

__attribute__((noinline)) void nap(void) {
  emscripten_sleep(0);
  spin();
}

int main(void) {
  for (int i = 0; i < 50; i++) nap();
}
