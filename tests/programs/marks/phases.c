// A warm-up, and then a region that repeats. With HOST_MARKS, an import sets the marks.
#include <wasmscope/guest.h>

#ifdef HOST_MARKS
__attribute__((import_module("host"), import_name("mark"))) void host_mark(int letter);
#define MARK(name) host_mark((name)[0])
#else
#define MARK(name) wasmscope_guest_mark(name)
#endif

static volatile unsigned sink;

__attribute__((noinline)) static void step(unsigned i) {
  if (i % 3 == 0) {
    sink += i;
  } else if (i % 5 == 0) {
    sink ^= i;
  }
}

__attribute__((noinline)) static void warm_up(unsigned size) {
  for (unsigned i = 0; i < 2 * size; i++) step(i + 1);
}

__attribute__((noinline)) static void work(unsigned size) {
  for (unsigned i = 0; i < size; i++) step(i);
}

__attribute__((noinline)) static void rest(unsigned size) {
  for (unsigned i = 0; i < size / 2; i++) step(7 * i);
}

__attribute__((noinline)) static void round_of(unsigned size) {
  MARK("a");
  work(size);
  MARK("b");
  rest(size);
}

__attribute__((export_name("whole"))) void whole(unsigned size, unsigned rounds) {
  warm_up(size);
  MARK("ready");
  for (unsigned i = 0; i < rounds; i++) round_of(size);
}

__attribute__((export_name("alone"))) void alone(unsigned size, unsigned rounds) {
  for (unsigned i = 0; i < rounds; i++) work(size);
}

__attribute__((export_name("crash"))) unsigned crash(unsigned size, unsigned divisor) {
  round_of(size);
  MARK("a");
  work(size);
  return size / divisor;
}
