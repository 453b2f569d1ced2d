#include "cli/recording.h"

#include "cli/messages.h"

enum { DEFAULT_RATE = 1000, RATE_LIMIT = 10000 };

const ws_option_t ws_recording_options[] = {
    {"count", 0, "KIND", "Count, not sample: order, calls, coverage, blocks, stacks or heap",
     WS_CHOICES(ws_count_kinds)},
    WS_ALLOCATOR_OPTION,
    WS_GUIDE_OPTION,
    {"output", 'o', "FILE",
     "The recording (default: " WS_DEFAULT_RECORDING "); the last is kept as FILE.old"},
    {"append", 0, NULL, "Add to the recording instead of replacing it; safe from many processes"},
    {"rate", 0, "HZ", "Samples a second (default: 1000); 0 records nothing"},
    {"no-sources", 0, NULL, "Keep source text out of the recording"},
    {0},
};

void ws_refuse_standard_output(const ws_arguments_t *arguments, const char *path) {
  if (strcmp(path, "-") != 0) return;
  ws_usage_error(arguments, "'-' cannot be an output: standard output belongs to the guest");
}

ws_recorder_options_t ws_read_recording_options(const ws_arguments_t *arguments) {
  bool counts = ws_argument_given(arguments, "count");
  ws_recorder_options_t options = {
      .path = ws_argument_text(arguments, "output", WS_DEFAULT_RECORDING),
      .appends = ws_argument_given(arguments, "append"),
      .rate =
          (uint32_t)ws_argument_integer(arguments, "rate", RATE_LIMIT, counts ? 0 : DEFAULT_RATE),
      .without_sources = ws_argument_given(arguments, "no-sources"),
      .notices = ws_printed_notices(),
  };
  ws_refuse_standard_output(arguments, options.path);
  if (counts && options.rate) {
    ws_usage_error(arguments, "--count counts instead of sampling, so it cannot go with --rate");
  }
  if (options.appends && options.without_sources) {
    ws_usage_error(arguments,
                   "--append needs the source text to notice an edit between runs, so it cannot "
                   "go with --no-sources");
  }
  return options;
}

void ws_write_operands(ws_writer_t *line, const ws_arguments_t *arguments) {
  for (size_t i = 0; i < arguments->operand_count; i++) {
    ws_write_format(line, "%s%s", line->size ? " " : "", arguments->operands[i]);
  }
}
