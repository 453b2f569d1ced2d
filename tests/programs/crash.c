// Works for a moment, then reads outside its memory in an inlined function.
static volatile unsigned counter;

static int peek(const volatile int *address) {
  return *address;
}

__attribute__((noinline)) static int work(void) {
  while (counter < 50000000) counter++;
  return peek((const int *)0x7ffffff0);  // NOLINT(performance-no-int-to-ptr)
}

int main(void) {
  return work() + 1;
}
