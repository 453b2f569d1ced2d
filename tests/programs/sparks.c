// Two leaves under one caller, for values that are made up.
volatile int sink;

__attribute__((noinline)) void grind(int n) {
  if (n > 1) sink = n * 3;
}

__attribute__((noinline)) void sieve(int n) {
  if (n > 2) sink = n + 5;
}

int main(void) {
  for (int i = 0; i < 7; i++) grind(i);
  sieve(sink);
  return 0;
}
