#include "output/text/annotate/annotate.h"

#include "analysis/metrics.h"
#include "cli/commands.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/needs.h"
#include "cli/notes.h"
#include "cli/view_output.h"
#include "resolve/disk.h"

enum { DEFAULT_LIMIT = 5 };
static const double default_threshold = 0.5;

static const char *const views[] = {"source", "wasm", "native", NULL};
static const char *const truths[] = {"false", "true", NULL};

static const ws_option_t annotate_options[] = {
    {"function", 0, "NAME", "Show this function instead of the hot ones"},
    {"view", 0, "LIST", "Any of source, wasm and native (default source,wasm)", WS_CHOICES(views)},
    {"instructions", 0, "BOOL", "true (default), or false for source lines alone",
     WS_CHOICES(truths)},
    {"threshold", 0, "PCT", "Leave out functions and fold code under this share (default 0.5)"},
    {"limit", 0, "N", "Show at most N functions; 0 for all (default 5, or all with --threshold)"},
    {"no-demangle", 0, NULL, "Show names as the module has them"},
    {"output", 'o', "FILE", "Write to FILE instead of standard output"},
    {0},
};

static ws_annotate_options_t read_options(const ws_arguments_t *arguments) {
  enum { SOURCE = 1, WASM = 2, NATIVE = 4 };
  unsigned view = ws_argument_choices(arguments, "view", SOURCE | WASM);
  bool instructions = ws_argument_choice(arguments, "instructions", true);
  if (!instructions) view = SOURCE;
  return (ws_annotate_options_t){
      .function = ws_argument_text(arguments, "function", NULL),
      .limit = ws_argument_limit(arguments, "limit",
                                 ws_argument_given(arguments, "threshold") ? 0 : DEFAULT_LIMIT),
      .threshold = ws_argument_percent(arguments, "threshold", 100, default_threshold),
      .levels = {.source = view & SOURCE, .wasm = view & WASM, .native = view & NATIVE},
      .without_instructions = !instructions,
      .shortens = !ws_argument_given(arguments, "threshold"),
      .raw_names = ws_argument_given(arguments, "no-demangle"),
  };
}

static ws_status_t write_annotation(ws_profile_t *profile, ws_annotate_options_t options,
                                    const ws_arguments_t *arguments) {
  WS_TRY(ws_check_annotate(profile, options.levels.native));
  // Coverage has no hot part to single out, and all of a function's wasm would drown its lines.
  if (ws_says_only_what_is_covered(profile) && !ws_argument_given(arguments, "view")) {
    options.levels.wasm = false;
  }
  WS_TRY(ws_note_uncharged(profile));
  WS_TRY(ws_note_unseen_lines(profile));
  ws_output_t output;
  WS_TRY(ws_open_view_output(arguments, &output));
  options.terminal = ws_terminal_of(output.stream);
  return ws_output_close(&output, ws_annotate(profile, &options, output.stream));
}

static int annotate(const ws_arguments_t *arguments) {
  ws_annotate_options_t options = read_options(arguments);
  ws_profile_t *profile = NULL;
  ws_status_t status =
      ws_load_profile_or_module(arguments, ws_profile_path(arguments), NULL, &profile);
  if (!status) status = write_annotation(profile, options, arguments);
  if (profile) ws_announce_left_out(profile);
  ws_profile_destroy(profile);
  return ws_exit_code(status);
}

const ws_command_t ws_annotate_command = {
    .name = "annotate",
    .summary = "Show the hot code, with the share or count of each line and instruction",
    .operands = "[PROFILE|MODULE]",
    .max_operands = 1,
    .option_groups = {annotate_options, ws_filter_options, ws_profile_options, ws_symbol_options},
    .example = "wasmscope annotate --function parse --view source,wasm,native",
    .main = annotate,
};
