#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/messages.h"

static void print_overview(FILE *stream) {
  fputs("wasmscope " WS_PURPOSE ".\n\n", stream);
  fputs("Usage: wasmscope COMMAND [OPTIONS] ...\n\nCommands:\n", stream);
  for (const ws_command_t *const *command = ws_commands; *command; command++) {
    fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
  }
  fputs("\n'wasmscope COMMAND --help' has its options and an example. To begin:\n", stream);
  fputs(
      "  wasmscope record -- npm test    (or, for a WASI command: wasmscope run app.wasm)\n"
      "  wasmscope annotate\n",
      stream);
}

static const ws_command_t *command_named(const char *name) {
  const ws_command_t *const *command = ws_commands;
  while (*command && strcmp(name, (*command)->name) != 0) command++;
  return *command;
}

// The command that takes a file with such a name, or NULL.
static const char *command_for_file(const char *name) {
  static const char *const commands[][2] = {
      {".wasm", "run"}, {".wat", "run"},     {".js", "node"},           {".cjs", "node"},
      {".mjs", "node"}, {".prof", "report"}, {".cpuprofile", "report"},
  };
  const char *extension = strrchr(name, '.');
  for (size_t i = 0; extension && i < WS_COUNT_OF(commands); i++) {
    if (strcmp(extension, commands[i][0]) == 0) return commands[i][1];
  }
  return NULL;
}

static const char *word_meant_by(const char *typed) {
  // Other profilers' names for it.
  if (strcmp(typed, "profile") == 0) return "record";
  ws_suggestion_t suggestion = {.typed = ws_bytes_of(typed)};
  for (const ws_command_t *const *command = ws_commands; *command; command++) {
    ws_suggestion_consider(&suggestion, (*command)->name);
  }
  static const char *const others[] = {"help", "--help", "--version"};
  for (size_t i = 0; i < WS_COUNT_OF(others); i++) ws_suggestion_consider(&suggestion, others[i]);
  return suggestion.best;
}

static int dispatch(int argc, char **argv) {
  const char *typed = argv[0];
  const ws_command_t *command = command_named(typed);
  if (command) return ws_command_run(command, argc, argv);
  for (int i = 1; typed[0] == '-' && i < argc; i++) {
    if (!command_named(argv[i])) continue;
    ws_say("options follow the command; did you mean 'wasmscope %s %s'?", argv[i], typed);
    return 2;
  }
  const char *taker = command_for_file(typed);
  const char *meant = word_meant_by(typed);
  if (taker) {
    ws_say("unknown command '%s'; did you mean 'wasmscope %s %s'?", typed, taker, typed);
  } else if (meant) {
    ws_say("unknown command '%s'; did you mean '%s'?", typed, meant);
  } else {
    ws_say("unknown command '%s' (see 'wasmscope --help')", typed);
  }
  return 2;
}

static bool asks_for_help(const char *word) {
  return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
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
  if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
    puts("wasmscope " WS_VERSION);
    return 0;
  }
  if (!asks_for_help(argv[1])) return dispatch(argc - 1, argv + 1);
  if (argc == 2 || argv[2][0] == '-' || asks_for_help(argv[2])) {
    print_overview(stdout);
    return 0;
  }
  char help[] = "--help";
  return dispatch(2, (char *[]){argv[2], help, NULL});
}
