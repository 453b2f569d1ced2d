#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/suggest.h"

static void print_overview(FILE *stream) {
  fputs("wasmscope " WS_PURPOSE ".\n\n", stream);
  fputs("Usage: wasmscope COMMAND [OPTIONS] ...\n\nCommands:\n", stream);
  for (const ws_command_t *const *command = ws_commands; *command; command++) {
    fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
  }
  fputs("\n'wasmscope COMMAND --help' has its options and an example. To begin:\n", stream);
  fputs("  wasmscope run app.wasm\n  wasmscope annotate\n", stream);
}

static int dispatch(int argc, char **argv) {
  ws_suggestion_t suggestion = {.typed = ws_bytes_of(argv[0])};
  for (const ws_command_t *const *command = ws_commands; *command; command++) {
    if (strcmp(argv[0], (*command)->name) == 0) return ws_command_run(*command, argc, argv);
    ws_suggestion_consider(&suggestion, (*command)->name);
  }
  static const char *const others[] = {"help", "--help", "--version"};
  for (size_t i = 0; i < WS_COUNT_OF(others); i++) ws_suggestion_consider(&suggestion, others[i]);
  if (suggestion.best) {
    ws_say("unknown command '%s'; did you mean '%s'?", argv[0], suggestion.best);
  } else if (strstr(argv[0], ".wasm") || strstr(argv[0], ".wat")) {
    ws_say("unknown command '%s'; did you mean 'wasmscope run %s'?", argv[0], argv[0]);
  } else {
    ws_say("unknown command '%s' (see 'wasmscope --help')", argv[0]);
  }
  return 2;
}

// Otherwise the first file that is opened would take a closed stream's place, and its output.
static void fill_closed_streams(void) {
  int descriptor = 0;
  while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO) continue;
  if (descriptor >= 0) close(descriptor);
}

int main(int argc, char **argv) {
  fill_closed_streams();
  if (argc < 2) {
    print_overview(stderr);
    return 2;
  }
  ws_bytes_t word = ws_bytes_of(argv[1]);
  if (ws_bytes_are(word, "help") && argc > 2) {
    char help[] = "--help";
    return dispatch(2, (char *[]){argv[2], help, NULL});
  }
  if (ws_bytes_are(word, "help") || ws_bytes_are(word, "--help") || ws_bytes_are(word, "-h")) {
    print_overview(stdout);
    return 0;
  }
  if (ws_bytes_are(word, "--version") || ws_bytes_are(word, "-V")) {
    puts("wasmscope " WS_VERSION);
    return 0;
  }
  return dispatch(argc - 1, argv + 1);
}
