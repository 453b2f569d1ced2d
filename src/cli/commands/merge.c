#include "base/os/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/overwrite.h"
#include "interop/open.h"

static const ws_option_t merge_options[] = {
    {"output", 'o', "FILE", "The recording to write; it may be one of the profiles"},
    {"no-sources", 0, NULL, "Keep source text out of the recording, also what the profiles hold"},
    WS_FROM_OPTION,
    {0},
};

static ws_status_t save(const ws_arguments_t *arguments, const char *path, ws_bytes_t recording) {
  // An input lives on in the output, and a copy would keep what --no-sources takes out of it.
  const char *const *inputs = (const char *const *)arguments->operands;
  return ws_output_replace_file(path, recording,
                                ws_is_other_recording(path, inputs, arguments->operand_count));
}

static int merge(const ws_arguments_t *arguments) {
  const char *path = ws_argument_text(arguments, "output", NULL);
  if (!path) ws_usage_error(arguments, "-o FILE is missing");
  ws_inputs_t inputs;
  ws_writer_t recording = {0};
  ws_status_t status = ws_inputs_open(arguments, &inputs);
  inputs.open.without_sources = ws_argument_given(arguments, "no-sources");
  if (!status) status = ws_protect_inputs(arguments, 0, path);
  for (size_t i = 0; !status && i < arguments->operand_count; i++) {
    status = ws_protect_foreign_profile(arguments->operands[i], path);
  }
  if (!status) {
    status = ws_profiles_merge((const char *const *)arguments->operands, arguments->operand_count,
                               &inputs.open, &recording);
  }
  if (!status) status = save(arguments, path, ws_writer_bytes(&recording));
  ws_writer_release(&recording);
  ws_inputs_release(&inputs);
  return ws_exit_code(status);
}

const ws_command_t ws_merge_command = {
    .name = "merge",
    .summary = "Add up runs, threads and machines into one recording",
    .operands = "PROFILE... -o FILE",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .option_groups = {merge_options, ws_symbol_options},
    .example = "wasmscope merge --module app.wasm runs/*.counts -o all.prof",
    .main = merge,
};
