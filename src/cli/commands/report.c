#include "cli/commands/report.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/coverage_gate.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/needs.h"
#include "cli/notes.h"
#include "cli/opener.h"
#include "cli/records.h"
#include "cli/view_output.h"
#include "interop/wasm_split/export.h"
#include "output/export/export.h"
#include "output/report.h"
#include "resolve/disk.h"
#include "resolve/own.h"

typedef struct format_t {
  const char *name;
  ws_status_t (*write)(const ws_profile_t *profile, const ws_report_options_t *options,
                       FILE *stream);
  bool is_for_people;  // If so, it is kept short unless the user says otherwise.
  bool has_rows;       // That options can choose and order.
  bool takes_inlined;  // Although it has no rows.
  bool needs_timeline;
  bool is_binary;
  const char *patterns[WS_PATTERN_LIMIT];  // Of the file names that mean this format.
} format_t;

static ws_status_t write_wasm_split(const ws_profile_t *profile, const ws_report_options_t *options,
                                    FILE *stream) {
  WS_TRY(ws_export_wasm_split(profile, stream));
  if (ws_knows_idle_functions(profile)) return WS_OK;
  ws_notice_caveats(profile, options->notices);
  ws_notice(options->notices,
            "functions that ran may be missing, and wasm-split would move them out; record whole "
            "runs with --count order, which a trap does not disturb");
  return WS_OK;
}

static const format_t formats[] = {
    {"text", ws_report_text, .is_for_people = true, .has_rows = true},
    {"json", ws_report_json, .has_rows = true, .patterns = {"*.json"}},
    {"html", ws_report_html, .needs_timeline = true, .is_binary = true,
     .patterns = {"*.html", "*.htm"}},
    {"folded", ws_export_folded, .takes_inlined = true, .patterns = {"*.folded", "*.collapsed"}},
    {"pprof", ws_export_pprof, .takes_inlined = true, .is_binary = true,
     .patterns = {"*.pprof", "*.pprof.gz", "*.pb.gz"}},
    {"firefox", ws_export_firefox, .takes_inlined = true, .needs_timeline = true,
     .patterns = {"*.firefox.json"}},
    {"speedscope", ws_export_speedscope, .takes_inlined = true, .needs_timeline = true,
     .patterns = {"*.speedscope.json", "*.speedscope"}},
    {"callgrind", ws_export_callgrind, .takes_inlined = true,
     .patterns = {"callgrind.out", "callgrind.out.*", "*.callgrind"}},
    {"lcov", ws_report_lcov, .patterns = {"*.info", "*.lcov"}},
    {"wasm-split", write_wasm_split, .is_binary = true},
    {0},
};

static const char *const sorts[] = {
    [WS_SORT_SELF] = "self", [WS_SORT_CALLS] = "calls", [WS_SORT_ORDER] = "order", NULL};

enum { DEFAULT_LIMIT = 25 };
static const double default_tree_threshold = 1;

static const ws_option_t grouping_options[] = {
    {"by", 0, "KEY", "function (default), line, file, module, thread, section, package or generic",
     WS_CHOICES(ws_grouping_names)},
    {0},
};

const ws_option_t ws_report_options[] = {
    {"inlined", 0, NULL, "Treat inlined functions as functions of their own"},
    {"tree", 0, NULL, "Show the call tree"},
    {"function", 0, "NAME",
     "Show the callers and callees of this function, and with --tree its subtree"},
    {"sort", 0, "KEY", "Order counted functions by self (default), calls or order of first call",
     WS_CHOICES(sorts)},
    {"never-ran", 0, NULL, "List the counted functions that never ran, largest first"},
    {"fail-under", 0, "PCT", "Exit with 1 if a smaller share of the counted lines ran"},
    {"limit", 0, "N", "Show at most N rows; 0 for all (default 25 in a text table)"},
    {"threshold", 0, "PCT", "Leave out what has a smaller share (default 1 in a text tree)"},
    {"no-demangle", 0, NULL, "Show names as the module has them"},
    {"no-sources", 0, NULL, "Leave source text out of an HTML page"},
    {"format", 0, "FORMAT",
     "text (default), json, html, folded, pprof, firefox, speedscope, callgrind, lcov, wasm-split",
     WS_CHOICES(formats)},
    {"output", 'o', "FILE", "Write to FILE, in the format that its name implies"},
    {"open", 0, NULL, "Show the HTML page in your browser"},
    {0},
};

static const ws_option_t records_options[] = {
    {"records", 0, NULL, "List the records of an IREE instrument file one by one"},
    {0},
};

static const format_t *read_format(const ws_arguments_t *arguments) {
  size_t implied = 0;  // The last that fits, so that *.speedscope.json can follow *.json.
  for (size_t i = 0; formats[i].name; i++) {
    if (ws_output_is_named(arguments, formats[i].patterns)) implied = i;
  }
  bool opens = ws_argument_given(arguments, "open");
  while (opens && !ws_argument_given(arguments, "output") &&
         formats[implied].write != ws_report_html)
    implied++;
  const format_t *format = &formats[ws_argument_choice(arguments, "format", implied)];
  if (opens && (format->write != ws_report_html ||
                strcmp(ws_argument_text(arguments, "output", ""), "-") == 0)) {
    ws_usage_error(arguments, "--open shows an HTML file, so it goes only with -o NAME.html");
  }
  return format;
}

static void refuse_beside(const ws_arguments_t *arguments, const char *what,
                          const char *const *names) {
  for (; *names; names++) {
    if (!ws_argument_given(arguments, *names)) continue;
    ws_usage_error(arguments, "--%s cannot go with --%s", *names, what);
  }
}

static void refuse_conflicts(const ws_arguments_t *arguments, const format_t *format) {
  static const char *const of_rows[] = {"by",    "tree",      "function",  "sort",
                                        "limit", "threshold", "never-ran", NULL};
  static const char *const of_values[] = {"inlined", "tree", "function", "sort", "threshold", NULL};
  static const char *const of_stacks[] = {"inlined", "tree", "function", NULL};
  char what[64];
  (void)snprintf(what, sizeof what, "format %s", format->name);
  if (!format->has_rows) refuse_beside(arguments, what, of_rows);
  static const char *const of_pages[] = {"no-sources", NULL};
  if (format->write != ws_report_html) refuse_beside(arguments, what, of_pages);
  if (!format->has_rows && !format->takes_inlined) {
    refuse_beside(arguments, what, (const char *const[]){"inlined", NULL});
  }
  if (ws_argument_given(arguments, "never-ran")) refuse_beside(arguments, "never-ran", of_values);
  if (ws_argument_given(arguments, "sort")) refuse_beside(arguments, "sort", of_stacks);
}

static ws_report_options_t read_options(const ws_arguments_t *arguments, const format_t *format,
                                        ws_report_source_t source) {
  static const char *const of_functions[] = {"tree", "function", "sort", "never-ran", NULL};
  refuse_conflicts(arguments, format);
  for (const char *const *name = of_functions; *name; name++) {
    if (ws_argument_given(arguments, *name)) source.by = WS_BY_FUNCTION;
  }
  ws_report_options_t options = {
      .by = (ws_grouping_t)ws_argument_choice(arguments, "by", source.by),
      .inlined = ws_argument_given(arguments, "inlined"),
      .tree = ws_argument_given(arguments, "tree"),
      .function = ws_argument_text(arguments, "function", NULL),
      .raw_names = ws_argument_given(arguments, "no-demangle"),
      .without_sources = ws_argument_given(arguments, "no-sources"),
      .sort = (ws_sort_t)ws_argument_choice(arguments, "sort", WS_SORT_SELF),
      .never_ran = ws_argument_given(arguments, "never-ran"),
      .notices = ws_printed_notices(),
  };
  for (const char *const *name = of_functions; *name && options.by != WS_BY_FUNCTION; name++) {
    if (!ws_argument_given(arguments, *name)) continue;
    if (source.has_sizes && strcmp(*name, "never-ran") == 0) continue;
    ws_usage_error(arguments, "--%s is about functions, so it cannot go with --by %s", *name,
                   ws_grouping_names[options.by]);
  }
  bool is_short_table = format->is_for_people && !options.tree;
  bool is_short_tree = format->is_for_people && options.tree;
  options.limit = ws_argument_limit(arguments, "limit", is_short_table ? DEFAULT_LIMIT : 0);
  options.threshold =
      ws_argument_percent(arguments, "threshold", 100, is_short_tree ? default_tree_threshold : 0);
  return options;
}

static ws_status_t write_page(ws_profile_t *profile, const ws_report_options_t *options,
                              FILE *stream) {
  ws_key_set_t files = {0};
  ws_status_t status = profile->own_files.count ? WS_OK : ws_find_own_files(profile, NULL, &files);
  if (!status)
    status = ws_report_html_with_own_code(profile, &files, ws_uncharged_note(profile->metric),
                                          options, stream);
  ws_key_set_release(&files);
  return status;
}

// Without -o, it chooses a file.
static ws_status_t open_page(ws_profile_t *profile, const ws_report_options_t *options,
                             const ws_arguments_t *arguments) {
  const char *path = ws_argument_text(arguments, "output", NULL);
  ws_writer_t chosen = {0};
  ws_output_t output = {0};
  ws_status_t status = path ? ws_open_view_output(arguments, &output)
                            : ws_choose_page_path(ws_profile_path(arguments), &chosen);
  if (!status && !path) status = ws_output_open(path = ws_writer_text(&chosen), &output);
  if (!status) status = ws_output_close(&output, write_page(profile, options, output.stream));
  if (!status) status = ws_open_page(path);
  if (!status && chosen.size) ws_say("opened %s", path);
  ws_writer_release(&chosen);
  return status;
}

static ws_status_t write_report(ws_profile_t *profile, const format_t *format,
                                ws_report_options_t options, const ws_arguments_t *arguments) {
  if (format->write == ws_report_lcov) WS_TRY(ws_need_coverage(profile, "lcov"));
  WS_TRY(ws_check_report(profile, &options));
  // Of other rows than functions, only a part never ran.
  if (options.never_ran && options.by != WS_BY_FUNCTION) {
    ws_profile_choose_metric(profile, ws_profile_find_metric(profile, WS_NEVER_RAN_METRIC));
    options.never_ran = false;
  }
  if (format->write != ws_report_lcov && !options.never_ran) WS_TRY(ws_note_uncharged(profile));
  if (options.by == WS_BY_LINE || options.inlined) WS_TRY(ws_note_unseen_lines(profile));
  if (ws_ranks_by_inclusive(profile, options.by)) {
    WS_TRY(ws_profile_add_note(profile,
                               "--own ranks your lines by the library cost that they cause."));
  }
  // The user's functions are often inlined into a library's.
  options.inlined |= profile->own_files.count && ws_knows_lines(profile->metric) &&
                     !options.never_ran && options.sort == WS_SORT_SELF;
  if (ws_argument_given(arguments, "open")) return open_page(profile, &options, arguments);
  ws_output_t output;
  WS_TRY(ws_open_view_output(arguments, &output));
  if (format->is_binary && isatty(fileno(output.stream))) {
    return ws_output_close(
        &output,
        ws_error("--format %s is not for a terminal, so name a file with -o", format->name));
  }
  options.terminal = ws_terminal_of(output.stream);
  if (format->write == ws_report_html)
    return ws_output_close(&output, write_page(profile, &options, output.stream));
  return ws_output_close(&output, format->write(profile, &options, output.stream));
}

static int report_records(const ws_arguments_t *arguments, const format_t *format) {
  static const char *const of_profiles[] = {
      "by",     "inlined", "tree",  "function", "sort",    "never-ran", "threshold",  "clock",
      "metric", "own",     "focus", "ignore",   "between", "module",    "fail-under", NULL};
  refuse_beside(arguments, "records", of_profiles);
  if (format->write != ws_report_text && format->write != ws_report_json) {
    ws_usage_error(arguments, "--records cannot go with --format %s", format->name);
  }
  return ws_exit_code(ws_report_records(arguments, format->write == ws_report_json));
}

int ws_write_report(const ws_arguments_t *arguments, ws_report_source_t source) {
  const format_t *format = read_format(arguments);
  ws_report_options_t options = read_options(arguments, format, source);
  double least = ws_argument_percent(arguments, "fail-under", 100, 0);
  ws_profile_t *profile = NULL;
  ws_status_t status = source.load(arguments, format->needs_timeline, &profile);
  if (!status) status = write_report(profile, format, options, arguments);
  if (!status && ws_argument_given(arguments, "fail-under")) {
    bool has_told = format->write == ws_report_lcov || format->write == ws_report_text;
    status = ws_check_coverage_gate(profile, least, has_told ? (ws_notices_t){0} : options.notices);
  }
  if (profile) ws_announce_left_out(profile);
  ws_profile_destroy(profile);
  return ws_exit_code(status);
}

static ws_status_t load(const ws_arguments_t *arguments, bool with_timeline,
                        ws_profile_t **out_profile) {
  return ws_load_profile(arguments, ws_profile_path(arguments), NULL, with_timeline, out_profile);
}

static int report(const ws_arguments_t *arguments) {
  if (ws_argument_given(arguments, "records"))
    return report_records(arguments, read_format(arguments));
  return ws_write_report(arguments, (ws_report_source_t){load, WS_BY_FUNCTION});
}

const ws_command_t ws_report_command = {
    .name = "report",
    .summary = "Show where the time went or what ran, by function, line, file, package or thread",
    .operands = "[PROFILE]",
    .max_operands = 1,
    .option_groups = {grouping_options, ws_report_options, records_options, ws_filter_options,
                      ws_profile_options, ws_symbol_options},
    .example = "wasmscope report --by line",
    .main = report,
};
