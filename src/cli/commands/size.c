#include "cli/commands.h"
#include "cli/commands/report.h"
#include "cli/filters.h"
#include "cli/inputs.h"

static const ws_option_t grouping_options[] = {
    {"by", 0, "KEY",
     "function (default), package (default with a PROFILE), line, file, module, section or generic",
     WS_CHOICES(ws_grouping_names)},
    {0},
};

static const ws_option_t size_options[] = {
    {"metric", 0, "NAME", "size (default) or, with a PROFILE, never-ran or skipped"},
    WS_FROM_OPTION,
    {0},
};

static int size(const ws_arguments_t *arguments) {
  ws_grouping_t by = arguments->operand_count > 1 ? WS_BY_PACKAGE : WS_BY_FUNCTION;
  return ws_write_report(arguments, (ws_report_source_t){ws_load_sizes, by, .has_sizes = true});
}

const ws_command_t ws_size_command = {
    .name = "size",
    .summary = "Show what takes a module's bytes and, with counts, how much of it never ran",
    .operands = "MODULE [PROFILE]",
    .min_operands = 1,
    .max_operands = 2,
    .option_groups = {grouping_options, ws_report_options, size_options, ws_filter_options,
                      ws_symbol_options},
    .example = "wasmscope size app.wasm --by package",
    .main = size,
};
