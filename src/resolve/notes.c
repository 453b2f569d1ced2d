// Says what a profile lacks, and what its user can do about it.
#include <inttypes.h>
#include <stdio.h>

#include "resolve/resolve.h"
#include "symbols/go/table.h"

typedef enum lack_t {
  LACKS_NOTHING,
  LACKS_DESCRIPTIONS,
  LACKS_LINES_OF_GO,
  LACKS_CALLERS_OF_GO,
  LACKS_EXACT_LINES_OF_GO,
  LACKS_LINES_OF_TEXT,
  LACKS_NAMES,
  LACKS_LINES,
  LACKS_BOTH,
  LACK_COUNT
} lack_t;

// Of one module's functions in the profile.
typedef struct tally_t {
  size_t function_count;
  size_t undescribed;
  size_t unnamed;
  uint64_t value;
  uint64_t value_without_lines;
  bool is_go;
  bool lacks_go_callers;
  lack_t lack;
} tally_t;

// Go resumes its code under this function, or under its twin for exports.
static bool is_loop_of_go(const ws_function_t *function) {
  return ws_bytes_start_with(ws_bytes_of(function->raw_name), ws_bytes_of(WS_GO_LOOP_NAME));
}

static const ws_function_t *function_of(const ws_profile_t *profile, uint32_t node) {
  return &profile->functions
              .items[profile->frames.items[profile->nodes.items[node].frame].function];
}

static void tally_functions(const ws_profile_t *profile, tally_t *tallies) {
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    const ws_function_name_t *name =
        ws_profile_find_name(profile, function->module, function->index);
    tally_t *tally = &tallies[function->module];
    tally->function_count++;
    tally->undescribed += function->isa == WS_ISA_NONE;
    tally->unnamed += !name || name->rank == WS_NAME_MADE_UP;
    tally->is_go |= is_loop_of_go(function);
  }
}

static void tally_values(const ws_profile_t *profile, tally_t *tallies) {
  for (uint32_t i = 0; i < profile->nodes.count; i++) {
    const ws_function_t *function = function_of(profile, i);
    if (function->kind != WS_FUNCTION_GUEST) continue;
    uint32_t parent = profile->nodes.items[i].parent;
    if (tallies[function->module].is_go && parent != WS_NONE) {
      tallies[function->module].lacks_go_callers |= is_loop_of_go(function_of(profile, parent));
    }
    tallies[function->module].value += ws_node_value(profile->metric, i);
    if (!function->lines.count)
      tallies[function->module].value_without_lines += ws_node_value(profile->metric, i);
  }
}

// A recording does not say what its module was made from, and only a note depends on this.
static bool is_text_format(const ws_profile_module_t *module) {
  const char *extension = strrchr(module->name, '.');
  return extension && strcmp(extension, ".wat") == 0;
}

// The adapter and shims in a component, which their user cannot build otherwise.
static bool is_generated(const ws_profile_module_t *module) {
  return ws_bytes_start_with(ws_bytes_of(module->name), ws_bytes_of("wit-component"));
}

static lack_t lack_of(const ws_profile_t *profile, const ws_profile_module_t *module,
                      const tally_t *tally) {
  if (!module->code_hash) return LACKS_NOTHING;  // It stands for code that is no wasm.
  if (tally->undescribed) return LACKS_DESCRIPTIONS;
  if (tally->function_count == 0 || is_generated(module)) return LACKS_NOTHING;
  if (tally->is_go && !module->has_lines) return LACKS_LINES_OF_GO;
  if (tally->lacks_go_callers) return LACKS_CALLERS_OF_GO;
  if (tally->is_go) {
    bool has_own_lines =
        profile->metric->resolution > WS_RESOLUTION_FUNCTION && !profile->metric->knows_only_calls;
    return has_own_lines ? LACKS_EXACT_LINES_OF_GO : LACKS_NOTHING;
  }
  if (!module->has_lines && is_text_format(module)) return LACKS_LINES_OF_TEXT;
  bool lacks_names = tally->unnamed > tally->function_count / 2;
  // A program built without -g often links a library that has lines, so a few are not enough.
  bool lacks_lines = !module->has_lines || tally->value_without_lines > tally->value / 2;
  bool can_use_lines =
      profile->executions.method || profile->metric->resolution > WS_RESOLUTION_FUNCTION;
  if (lacks_lines && can_use_lines) return lacks_names ? LACKS_BOTH : LACKS_LINES;
  return lacks_names ? LACKS_NAMES : LACKS_NOTHING;
}

// `others` have the same lack, and get no note of their own.
static ws_status_t note_lack(ws_profile_t *profile, const ws_profile_module_t *module,
                             const tally_t *tally, size_t others) {
  char more[64] = "";
  if (others > 0) {
    (void)snprintf(more, sizeof more, " The same goes for %zu more module%s.", others,
                   others == 1 ? "" : "s");
  }
  if (tally->lack == LACKS_DESCRIPTIONS) {
    return ws_profile_add_note(profile,
                               "The recording does not describe %zu of the functions of %s, and "
                               "the module is outside the project, "
                               "has changed or is gone: pass that build with --module.%s",
                               tally->undescribed, module->name, more);
  }
  if (tally->lack == LACKS_LINES_OF_GO) {
    const char *on_stacks =
        ", and which resumes a goroutine without its callers: inclusive shares can be too low";
    return ws_profile_add_note(profile, "%s was built by Go, which writes no DWARF%s.%s",
                               module->name, profile->metric->has_stacks ? on_stacks : "", more);
  }
  if (tally->lack == LACKS_CALLERS_OF_GO) {
    return ws_profile_add_note(profile,
                               "%s was built by Go, and this profile lacks the callers of what "
                               "wasm_pc_f_loop resumes: inclusive shares can be too low.%s",
                               module->name, more);
  }
  if (tally->lack == LACKS_EXACT_LINES_OF_GO) {
    return ws_profile_add_note(profile,
                               "%s was built by Go, which gives lines only to calls and branches. "
                               "Other code counts on the line of the next one.%s",
                               module->name, more);
  }
  if (tally->lack == LACKS_LINES_OF_TEXT) {
    return ws_profile_add_note(profile, "%s is in the text format, which has no source lines.%s",
                               module->name, more);
  }
  const char *what = tally->lack == LACKS_NAMES  ? "function names"
                     : tally->lack == LACKS_BOTH ? "function names or source lines"
                                                 : "source lines";
  const char *where =
      profile->metric->is_of_file ? " for most of its code" : " for most of its hot code";
  bool has_some = tally->lack != LACKS_NAMES && module->has_lines;
  return ws_profile_add_note(
      profile, "%s has no %s%s: build it with -g, or pass its unstripped build with --module.%s",
      module->name, what, has_some ? where : "", more);
}

ws_status_t ws_note_missing_symbols(ws_profile_t *profile) {
  // A program can make thousands of modules as it runs.
  enum { MOST_NOTES_OF_A_KIND = 3 };
  tally_t *tallies = calloc(profile->modules.count + 1, sizeof *tallies);
  if (!tallies) return ws_out_of_memory();
  tally_functions(profile, tallies);
  tally_values(profile, tallies);
  size_t totals[LACK_COUNT] = {0}, seen[LACK_COUNT] = {0};
  for (size_t i = 0; i < profile->modules.count; i++) {
    tallies[i].lack = lack_of(profile, &profile->modules.items[i], &tallies[i]);
    totals[tallies[i].lack]++;
  }
  // Samples say so themselves, as they are recorded.
  if (totals[LACKS_EXACT_LINES_OF_GO] && profile->executions.method && !profile->metric->is_of_file)
    profile->metrics.items[profile->metric - profile->metrics.items].resolution =
        WS_RESOLUTION_APPROXIMATE_LINE;
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->modules.count; i++) {
    lack_t lack = tallies[i].lack;
    if (lack == LACKS_NOTHING || ++seen[lack] > MOST_NOTES_OF_A_KIND) continue;
    size_t others = seen[lack] == MOST_NOTES_OF_A_KIND ? totals[lack] - seen[lack] : 0;
    status = note_lack(profile, &profile->modules.items[i], &tallies[i], others);
  }
  free(tallies);
  return status;
}

ws_status_t ws_warn_of_lost_samples(ws_profile_t *profile) {
  const ws_metric_t *time = ws_profile_find_metric(profile, WS_WALL_METRIC);
  if (!time) time = ws_profile_find_metric(profile, WS_CPU_METRIC);
  uint64_t lost = time ? profile->runs.items[time->run].lost_samples : 0;
  if (!lost) return WS_OK;
  char text[96];
  (void)snprintf(text, sizeof text, "Lost: %" PRIu64 " sample%s, %.3g%% of those that were due.",
                 lost, lost == 1 ? "" : "s",
                 100 * (double)lost / ((double)time->total + (double)lost));
  return ws_profile_add_warning(profile, text);
}
