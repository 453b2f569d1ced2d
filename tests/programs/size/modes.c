// Without an argument, `rarely` never runs, and neither does a part of `usually`.
#include <stdio.h>
#include <stdlib.h>

#include "vendor/parser/parser.h"

__attribute__((noinline)) static void rarely(const char *text) {
  printf("parsed %g\n", parse_number(text));
}

__attribute__((noinline)) static void usually(int count) {
  if (count > 1) fputs("arguments\n", stderr);  // skipped
  puts("started");
}

int main(int count, char **arguments) {
  usually(count);
  if (count > 1) rarely(arguments[1]);
  return 0;
}
