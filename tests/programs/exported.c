// Recursion, direct and mutual, and inlined code that calls.
#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static volatile unsigned sink;

INLINE void spin(unsigned rounds) {
  for (unsigned i = 0; i < rounds; i++) sink = sink * 3 + i;
}

NOINLINE static void leaf(void) {
  spin(400000);
}

INLINE void wrapper(void) {
  leaf();
  spin(200000);
}

static void pong(unsigned depth);

NOINLINE static void ping(unsigned depth) {
  if (depth) pong(depth - 1);
  wrapper();
}

NOINLINE static void pong(unsigned depth) {
  ping(depth);
  if (depth % 16 == 15) pong(0);
  spin(300000);
}

int main(void) {
  ping(60);
  leaf();
  return 0;
}
