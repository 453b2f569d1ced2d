// What a page calls for each frame, and its workers for each step.
#define KEEP __attribute__((noinline))

__attribute__((import_name("draw"))) void draw(unsigned rounds);

static volatile unsigned sink;

KEEP static void light(unsigned rounds) {
  while (rounds--) sink++;
}

KEEP static void heavy(unsigned rounds) {
  for (rounds *= 3; rounds; rounds--) sink++;
}

__attribute__((export_name("frame"))) void frame(unsigned rounds) {
  light(rounds);
  heavy(rounds);
  draw(rounds);
  sink++;
}

__attribute__((export_name("step"))) void step(unsigned rounds) {
  heavy(rounds);
  sink++;
}

KEEP static void check(unsigned value) {
  if (value) __builtin_trap();  // trap
}

__attribute__((export_name("crash"))) void crash(unsigned value) {
  check(value);  // call
  sink++;
}
