#include "cli/record/record.h"

#include "cli/commands.h"
#include "cli/recording.h"

static int record_main(const ws_arguments_t *arguments) {
  const char *program = arguments->operands[0];
  const char *extension = strrchr(program, '.');
  bool is_module = extension && (strcmp(extension, ".wasm") == 0 || strcmp(extension, ".wat") == 0);
  if (is_module) {
    ws_usage_error(arguments, "record takes a command, not a module; did you mean 'run'?");
  }
  return ws_record(arguments, arguments->operands);
}

const ws_command_t ws_record_command = {
    .name = "record",
    .summary = "Run any command, and record the wasm in it, its threads and its children",
    .operands = "-- COMMAND [ARG...]",
    .min_operands = 1,
    .has_guest = true,
    .option_groups = {ws_recording_options, ws_record_options, ws_symbol_options},
    .example = "wasmscope record --module app.debug.wasm -- npm test",
    .main = record_main,
};
