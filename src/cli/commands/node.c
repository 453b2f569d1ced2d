#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/record/record.h"
#include "cli/recording.h"
#include "cli/summary.h"

static int node_main(const ws_arguments_t *arguments) {
  if (arguments->operand_count == 0) ws_usage_error(arguments, "node needs a SCRIPT");
  if (!ws_argument_given(arguments, "quiet")) ws_warn_of_late_options(arguments, "script");
  static char node[] = "node";
  char **argv = calloc(arguments->operand_count + 2, sizeof(char *));
  if (!argv) return ws_exit_code(ws_out_of_memory());
  argv[0] = node;
  memcpy((void *)(argv + 1), (void *)arguments->operands,
         arguments->operand_count * sizeof(char *));
  int exit_code = ws_record(arguments, argv);
  free((void *)argv);
  return exit_code;
}

const ws_command_t ws_node_command = {
    .name = "node",
    .summary = "Run a Node program and record its wasm, as 'record -- node' does",
    .operands = "SCRIPT [ARG...]",
    .has_guest = true,
    .option_groups = {ws_recording_options, ws_record_options, ws_symbol_options},
    .example = "wasmscope node --count calls app.js input.txt",
    .main = node_main,
};
