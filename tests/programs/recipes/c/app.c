// Like the other recipes, it spends three quarters of its time on the marked line.
#include <stdio.h>

__attribute__((noinline)) static unsigned light(unsigned state, unsigned rounds) {
  while (rounds--) state = (state ^ state >> 7) * 69069;
  return state;
}

__attribute__((noinline)) static unsigned heavy(unsigned state, unsigned rounds) {
  while (rounds--) state = (state ^ state >> 9) * 69069;  // hot
  return state;
}

int main(void) {
  printf("%u\n", heavy(light(1, 30000000), 90000000));
}
