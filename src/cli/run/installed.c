#include "cli/run/installed.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/overwrite.h"
#include "cli/record/record.h"

#define CAUSE \
  "%s: it uses garbage collection, in which the built-in engine differs from Wasmtime's command, "

typedef WS_VECTOR(const char *) words_t;

const ws_binary_t *ws_find_gc_module(const ws_program_t *program) {
  for (size_t i = 0; i < program->modules.count; i++) {
    const ws_binary_t *binary = program->modules.items[i].binary;
    for (size_t j = 0; j < binary->module.types.count; j++) {
      if (binary->module.types.items[j].kind != WS_TYPE_FUNCTION) return binary;
    }
  }
  return NULL;
}

static bool find_wasmtime(char path[PATH_MAX]) {
  for (const char *rest = getenv("PATH"); rest; rest = strchr(rest, ':'), rest += rest != NULL) {
    int size = (int)strcspn(rest, ":");
    snprintf(path, PATH_MAX, "%.*s/wasmtime", size ? size : 1, size ? rest : ".");
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0) return true;
  }
  return false;
}

static ws_status_t check_options(const ws_arguments_t *arguments, const char *module) {
  static const char *const embedded_only[] = {"agent", "instrument-file", "instrument_file"};
  for (size_t i = 0; i < WS_COUNT_OF(embedded_only); i++) {
    if (!ws_argument_given(arguments, embedded_only[i])) continue;
    return ws_error(CAUSE
                    "so it is not sampled with --%s. Add --rate 0, or use 'wasmscope record -- "
                    "wasmtime run ...'",
                    module, embedded_only[i]);
  }
  struct stat file;
  const char *path = arguments->operands[0];
  if (ws_is_compressed_wasm(path)) {
    return ws_error(CAUSE "which reads no compressed file; decompress it first", module);
  }
  if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode)) return WS_OK;
  return ws_error(CAUSE "so it must be in a file, for 'wasmscope record -- wasmtime run FILE'",
                  module);
}

static ws_status_t add_option(words_t *words, const char *flag, const char *value) {
  WS_TRY(WS_PUSH(words, flag));
  return WS_PUSH(words, value);
}

static ws_status_t make_command(const ws_arguments_t *arguments, const ws_program_t *program,
                                const char *wasmtime, words_t *words) {
  static const char *const shared[] = {"--dir",  "--env",      "--invoke",  "--preload", "--argv0",
                                       "--wasm", "--optimize", "--codegen", "--wasi"};
  WS_TRY(add_option(words, wasmtime, "run"));
  // Older versions have these off. A later -W overrides an earlier one.
  if (ws_setting(&program->settings, "all-proposals", true)) {
    WS_TRY(add_option(words, "-W", "gc,function-references"));
  }
  for (size_t i = 0; i < WS_COUNT_OF(shared); i++) {
    size_t cursor = 0;
    for (const char *value; (value = ws_argument_next(arguments, shared[i] + 2, &cursor));) {
      WS_TRY(add_option(words, shared[i], value));
    }
  }
  WS_TRY(WS_PUSH(words, "--"));
  for (size_t i = 0; i < arguments->operand_count; i++)
    WS_TRY(WS_PUSH(words, arguments->operands[i]));
  return WS_PUSH(words, NULL);
}

int ws_run_on_installed_wasmtime(const ws_arguments_t *arguments, const ws_program_t *program) {
  const char *module = ws_find_gc_module(program)->path;
  char wasmtime[PATH_MAX];
  words_t words = {0};
  ws_status_t status = check_options(arguments, module);
  if (!status && !find_wasmtime(wasmtime)) {
    status = ws_error(CAUSE
                      "so samples would mislead. Put wasmtime on the PATH, profile your own "
                      "host with 'wasmscope record -- COMMAND', or count with --count blocks",
                      module);
  }
  if (!status) status = make_command(arguments, program, wasmtime, &words);
  if (!status && !ws_argument_given(arguments, "quiet")) {
    ws_say("%s uses garbage collection, so it runs on %s", module, wasmtime);
  }
  int code = status ? ws_exit_code(status) : ws_record(arguments, (char *const *)words.items);
  WS_RELEASE(&words);
  return code;
}
