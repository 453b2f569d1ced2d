#include "cli/filters.h"

#include "analysis/filter/growth.h"
#include "analysis/filter/own.h"
#include "analysis/filter/part.h"
#include "analysis/metrics.h"
#include "cli/needs.h"
#include "resolve/own.h"

const ws_option_t ws_filter_options[] = {
    {"own", 0, "[=PATH]",
     "Charge library code to your own lines: those of the project, or under PATH"},
    {"focus", 0, "NAME", "Only the stacks that hold this function; repeatable"},
    {"ignore", 0, "NAME", "Leave out the stacks that hold this function; repeatable"},
    {"between", 0, "FROM..TO",
     "Only this part of the run: times such as 2s..5s, or marks; an end may be left out"},
    {0},
};

static ws_status_t filter_stacks(const ws_arguments_t *arguments, const char *option, bool is_kept,
                                 ws_profile_t *profile) {
  if (!ws_argument_given(arguments, option)) return WS_OK;
  WS_TRY(ws_need_stacks(profile, option));
  WS_VECTOR(const char *) names = {0};
  ws_status_t status = WS_OK;
  size_t cursor = 0;
  for (const char *name; !status && (name = ws_argument_next(arguments, option, &cursor));) {
    status = WS_PUSH(&names, name);
  }
  if (!status) status = ws_filter_stacks(profile, names.items, names.count, is_kept);
  WS_RELEASE(&names);
  return status;
}

// Each folder must have files, also where an earlier one has the same.
static ws_status_t add_own_files(const ws_profile_t *profile, const char *folder,
                                 ws_key_set_t *inout_files, bool *out_has_files) {
  ws_key_set_t found = {0};
  ws_status_t status = ws_find_own_files(profile, folder, &found);
  *out_has_files = found.count > 0;
  for (uint32_t i = 0, id; i < found.count && !status; i++) {
    status =
        ws_key_set_add(inout_files, (const char *const *)found.keys + i, sizeof(const char *), &id);
  }
  ws_key_set_release(&found);
  return status;
}

static ws_status_t find_own_files(const ws_arguments_t *arguments, const ws_profile_t *profile,
                                  ws_key_set_t *files) {
  // Its owners can also be told by their names.
  bool is_of_memory = ws_is_of_memory(profile, profile->metric);
  if (!ws_has_lines(profile) && !is_of_memory) {
    return ws_error(
        "--own needs source lines, and this profile has none: build with -g, or give the "
        "unstripped module with --module");
  }
  size_t cursor = 0;
  for (const char *folder; (folder = ws_argument_next(arguments, "own", &cursor));) {
    bool has_files;
    WS_TRY(add_own_files(profile, *folder ? folder : NULL, files, &has_files));
    if (has_files || (!*folder && is_of_memory)) continue;
    return ws_error(
        "--own: no source file of the profile is %s%s; report --by file --format json lists them, "
        "and --own=PATH says which are yours",
        *folder ? "under " : "in this project", folder);
  }
  return WS_OK;
}

static ws_status_t charge_lines(const ws_arguments_t *arguments, ws_profile_t *profile,
                                ws_key_set_t *files) {
  bool is_own = ws_argument_given(arguments, "own");
  if (is_own) WS_TRY(find_own_files(arguments, profile, files));
  for (size_t i = 0; i < profile->metrics.count; i++) {
    if (!profile->metrics.items[i].fall) continue;
    if (!is_own) WS_TRY(ws_find_own_files(profile, NULL, files));
    WS_TRY(ws_keep_growth(profile, &profile->metrics.items[i], files));
  }
  return is_own ? ws_keep_own_code(profile, files) : WS_OK;
}

static ws_status_t divide_counts(void *between, ws_recording_t *recording) {
  return ws_between_divide_counts(between, recording);
}

void ws_prepare_filters(const ws_arguments_t *arguments, ws_between_t *out_between,
                        ws_open_options_t *inout_options) {
  size_t cursor = 0;
  *out_between = (ws_between_t){.text = ws_argument_next(arguments, "between", &cursor)};
  if (!out_between->text) return;
  if (ws_argument_next(arguments, "between", &cursor)) {
    ws_usage_error(arguments, "--between can be given only once");
  }
  inout_options->with_timeline = true;
  inout_options->adjust = divide_counts;
  inout_options->context = out_between;
}

// Sizes stay whole, and what never ran follows from the counts, which are divided already.
static ws_status_t divide_beside_sizes(const ws_between_t *between, ws_profile_t *profile) {
  const char *chosen = profile->metric->name;
  WS_TRY(ws_need_counts(profile, WS_COUNT_CALLS, "--between"));
  const ws_metric_t *counted = profile->metrics.items;
  while (strcmp(counted->method, profile->executions.method) != 0) counted++;
  ws_profile_choose_metric(profile, counted);
  WS_TRY(ws_between_divide_metrics(between, profile));
  ws_profile_choose_metric(profile, ws_profile_find_metric(profile, chosen));
  return WS_OK;
}

ws_status_t ws_apply_filters(const ws_arguments_t *arguments, const ws_between_t *between,
                             ws_profile_t *profile) {
  if (between->text && !ws_argument_given(arguments, "metric")) ws_between_choose_metric(profile);
  if (between->text) {
    WS_TRY(profile->metric->is_of_file ? divide_beside_sizes(between, profile)
                                       : ws_between_divide_metrics(between, profile));
  }
  // A library's function can only be found while it is there.
  WS_TRY(filter_stacks(arguments, "focus", true, profile));
  WS_TRY(filter_stacks(arguments, "ignore", false, profile));
  ws_key_set_t files = {0};
  ws_status_t status = charge_lines(arguments, profile, &files);
  ws_key_set_release(&files);
  return status;
}
