// Prints what WASI gives it, and copies the files that its arguments name.
#include <stdio.h>
#include <string.h>

extern char **environ;

static void copy(FILE *file) {
  for (int byte; (byte = getc(file)) != EOF;) putchar(byte);
}

int main(int argc, char **argv) {
  for (int i = 0; i < argc; i++) printf("argument %s\n", argv[i]);
  for (char **variable = environ; *variable; variable++) printf("variable %s\n", *variable);
  for (int i = 1; i < argc; i++) {
    FILE *file = strcmp(argv[i], "-") == 0 ? stdin : fopen(argv[i], "r");
    if (!file) continue;
    copy(file);
    fclose(file);
  }
  return 0;
}
