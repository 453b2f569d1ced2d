#include "cli/commands.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/needs.h"
#include "cli/notes.h"
#include "cli/view_output.h"
#include "interop/open.h"
#include "output/diff/formats.h"

typedef struct format_t {
  const char *name;
  ws_status_t (*write)(const ws_diff_t *diff, const ws_diff_options_t *options, FILE *stream);
  bool is_short;   // Unless the user says otherwise.
  bool shows_all;  // Every row, by function and by line.
  const char *patterns[WS_PATTERN_LIMIT];
} format_t;

static const format_t formats[] = {
    {"text", ws_diff_text, .is_short = true},
    {"json", ws_diff_json, .patterns = {"*.json"}},
    {"markdown", ws_diff_markdown, .is_short = true, .patterns = {"*.md", "*.markdown"}},
    {"html", ws_diff_html, .shows_all = true, .patterns = {"*.html", "*.htm"}},
    {0},
};

static const char *const keys[] = {"function", "line",    "thread",  "file",
                                   "section",  "package", "generic", NULL};
static const ws_grouping_t groupings[] = {WS_BY_FUNCTION, WS_BY_LINE,    WS_BY_THREAD, WS_BY_FILE,
                                          WS_BY_SECTION,  WS_BY_PACKAGE, WS_BY_GENERIC};

enum { DEFAULT_LIMIT = 25, GREATEST_GATE = 100000 };

static const ws_option_t diff_options[] = {
    {"fail-above", 0, "PCT", "Exit with 1 if the total grew by more than this"},
    {"by", 0, "KEY", "function (default), line, thread, file, section, package or generic",
     WS_CHOICES(keys)},
    {"limit", 0, "N", "Show at most N rows; 0 for all (default 25 in text and Markdown)"},
    {"format", 0, "FORMAT", "text (default), json, markdown or html", WS_CHOICES(formats)},
    {"output", 'o', "FILE", "Write to FILE, in the format that its name implies"},
    {"no-sources", 0, NULL, "Leave source text out"},
    {"old-module", 0, "FILE", "As --module, for OLD alone"},
    {"new-module", 0, "FILE", "As --module, for NEW alone"},
    {0},
};

static const format_t *read_format(const ws_arguments_t *arguments) {
  size_t implied = 0;
  for (size_t i = 0; formats[i].name; i++) {
    if (ws_output_is_named(arguments, formats[i].patterns)) implied = i;
  }
  return &formats[ws_argument_choice(arguments, "format", implied)];
}

static ws_diff_options_t read_options(const ws_arguments_t *arguments, const format_t *format) {
  if (format->shows_all && ws_argument_given(arguments, "limit")) {
    ws_usage_error(arguments, "--limit cannot go with --format %s", format->name);
  }
  ws_grouping_t by = groupings[ws_argument_choice(arguments, "by", 0)];
  if (format->shows_all && by != WS_BY_FUNCTION && by != WS_BY_LINE) {
    ws_usage_error(arguments, "--by %s cannot go with --format %s", ws_grouping_names[by],
                   format->name);
  }
  return (ws_diff_options_t){
      .by = by,
      .limit = ws_argument_limit(arguments, "limit", format->is_short ? DEFAULT_LIMIT : 0),
      .has_gate = ws_argument_given(arguments, "fail-above"),
      .fail_above = ws_argument_percent(arguments, "fail-above", GREATEST_GATE, 0),
  };
}

static ws_status_t load_side(const ws_arguments_t *arguments, int side,
                             ws_profile_t **out_profile) {
  WS_TRY(ws_load_profile_or_module(arguments, arguments->operands[side],
                                   side == WS_OLD ? "old-module" : "new-module", out_profile));
  return ws_note_uncharged(*out_profile);
}

static ws_status_t check_lines(const ws_diff_t *diff) {
  for (const ws_side_t *side = diff->sides; side < diff->sides + WS_SIDE_COUNT; side++) {
    WS_TRY(ws_status_prefix(ws_need_lines(side->profile, "--by line"), "%s", side->path));
    if (!ws_has_self_by_line(side->profile, side->profile->metric)) {
      return ws_error(
          "%s: --by line needs --own or --count blocks, since counted stacks know only the lines "
          "of calls",
          side->path);
    }
    if (ws_has_lines(side->profile)) continue;
    return ws_error("%s: --by line needs source lines, and this profile has none", side->path);
  }
  if (diff->sides[WS_OLD].profile->metric->knows_only_calls !=
      diff->sides[WS_NEW].profile->metric->knows_only_calls) {
    return ws_error(
        "--by line cannot compare counted stacks with block counts, which know other lines; record "
        "both the same way");
  }
  return WS_OK;
}

static bool is_cut_short(const ws_profile_t *profile) {
  return profile->metric->accuracy == WS_BOUNDED;
}

// Part of a run looks cheaper than a whole one, and would pass.
static ws_status_t check_gate_sees_all(const ws_diff_t *diff) {
  const ws_side_t *old = &diff->sides[WS_OLD];
  const ws_side_t *new = &diff->sides[WS_NEW];
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_run_t *run = diff->sides[side].profile->run;
    if (!run->has_gaps && !run->lost_samples) continue;
    return ws_error(
        "%s: --fail-above needs the whole run, and a part of it is missing; `wasmscope report` "
        "says why",
        diff->sides[side].path);
  }
  const char *old_ending = old->profile->run->ending;
  const char *new_ending = new->profile->run->ending;
  if (old_ending && new_ending && strcmp(old_ending, new_ending) != 0) {
    return ws_error("--fail-above needs runs that ended alike (%s: %s; %s: %s)", old->path,
                    old_ending, new->path, new_ending);
  }
  if (is_cut_short(old->profile) == is_cut_short(new->profile)) return WS_OK;
  return ws_error("--fail-above needs runs that ended alike, and that of %s was cut short",
                  is_cut_short(old->profile) ? old->path : new->path);
}

static ws_status_t compare_groups(ws_diff_t *diff, ws_grouping_t by) {
  if (by == WS_BY_FUNCTION || by == WS_BY_LINE) return WS_OK;
  if (by == WS_BY_THREAD) return ws_diff_threads(diff);
  for (const ws_side_t *side = diff->sides; side < diff->sides + WS_SIDE_COUNT; side++) {
    ws_status_t status = ws_check_report(side->profile, &(ws_report_options_t){.by = by});
    WS_TRY(ws_status_prefix(status, "%s", side->path));
  }
  return ws_diff_groups(diff, by);
}

static ws_status_t write_diff(ws_diff_t *diff, const format_t *format, ws_diff_options_t options,
                              const ws_arguments_t *arguments) {
  if (options.has_gate) WS_TRY(check_gate_sees_all(diff));
  ws_status_t without_lines = check_lines(diff);
  if (without_lines && options.by == WS_BY_LINE) return without_lines;
  bool with_lines = !without_lines && (options.by == WS_BY_LINE || format->shows_all);
  wasmscope_status_destroy(without_lines);
  if (with_lines) WS_TRY(ws_diff_lines(diff));
  WS_TRY(compare_groups(diff, options.by));
  if (ws_argument_given(arguments, "no-sources")) ws_diff_forget_sources(diff);
  ws_output_t output;
  WS_TRY(ws_open_view_output(arguments, &output));
  options.terminal = ws_terminal_of(output.stream);
  WS_TRY(ws_output_close(&output, format->write(diff, &options, output.stream)));
  return ws_diff_check_gate(diff, &options);
}

static int compare(const ws_arguments_t *arguments) {
  const format_t *format = read_format(arguments);
  ws_diff_options_t options = read_options(arguments, format);
  ws_profile_t *profiles[WS_SIDE_COUNT] = {0};
  ws_diff_t diff = {0};
  ws_status_t status = load_side(arguments, WS_OLD, &profiles[WS_OLD]);
  if (!status) status = load_side(arguments, WS_NEW, &profiles[WS_NEW]);
  if (!status) status = ws_diff_make((const char *const *)arguments->operands, profiles, &diff);
  if (!status) status = write_diff(&diff, format, options, arguments);
  ws_diff_release(&diff);
  for (int side = 0; side < WS_SIDE_COUNT; side++) ws_profile_destroy(profiles[side]);
  return ws_exit_code(status);
}

const ws_command_t ws_diff_command = {
    .name = "diff",
    .summary = "Compare two profiles or modules, and fail if the new one costs too much more",
    .operands = "OLD NEW",
    .min_operands = 2,
    .max_operands = 2,
    .option_groups = {diff_options, ws_filter_options, ws_profile_options, ws_symbol_options},
    .example = "wasmscope diff wasmscope.prof.old wasmscope.prof --fail-above 1",
    .main = compare,
};
