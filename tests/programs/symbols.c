// Nested inlining, and a function that the linker drops. It needs no C library.
#include "symbols.h"

volatile unsigned sink;

unsigned dropped(unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    sink = mix(sink, i);
    sink = mix(sink, count);
    sink = mix(i, sink);
  }
  return sink;
}

static unsigned digest(unsigned count) {
  unsigned state = 1;
  for (unsigned i = 0; i < count; i++) {
    state = i % 3 ? mix(state, sink) : mix(sink, i);
  }
  return state;
}

__attribute__((noinline)) unsigned rounds(unsigned count) {
  for (unsigned i = 0; i < count; i++) sink = digest(i);
  return sink;
}

int main(void) {
  return (int)mix(rounds(sink), sink);
}
