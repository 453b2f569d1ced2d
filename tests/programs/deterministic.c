// Takes the same paths on every engine. It avoids stdio's streams, which behave differently where
// an engine calls its output a terminal or cuts a write short.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 500, WIDTH = 32 };

static int compare(const void *a, const void *b) {
  return strcmp(a, b);
}

int main(void) {
  char(*words)[WIDTH] = calloc(COUNT, WIDTH);
  if (!words) return 1;
  unsigned state = 1;
  for (int i = 0; i < COUNT; i++) {
    state = state * 1103515245 + 12345;
    (void)snprintf(words[i], WIDTH, "%x %g", state >> 20, state / 7.0);
  }
  qsort(words, COUNT, WIDTH, compare);
  exit(words[COUNT / 2][0]);
}
