// One function keeps 500 MiB. Another keeps nothing, but is the one that makes the memory grow.
#include <stdlib.h>

static void *volatile kept[500];
static void *volatile passing;

__attribute__((noinline)) void churn(void) {
  passing = malloc(3 << 20);  // churns
  free(passing);
}

__attribute__((noinline)) void keep(int i) {
  kept[i] = malloc(1 << 20);  // keeps
}

int main(void) {
  for (int i = 0; i < 500; i++) {
    churn();
    keep(i);
  }
  for (int i = 0; i < 500; i++) free(kept[i]);
}
