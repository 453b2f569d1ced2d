// Notes which modules lack names or lines, and what their user can do about it.
#include "profile/recording/loader.h"

// Of one module's functions in the profile.
typedef struct tally_t {
  size_t function_count;
  size_t undescribed;
  size_t unnamed;
  uint64_t value;
  uint64_t value_without_lines;
  bool is_go;
} tally_t;

static void tally_functions(const ws_loader_t *loader, tally_t *tallies) {
  for (size_t i = 0; i < loader->profile->functions.count; i++) {
    const ws_function_t *function = &loader->profile->functions.items[i];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    const ws_ranked_name_t *name = ws_loader_name(loader, function->module, function->index);
    tally_t *tally = &tallies[function->module];
    tally->function_count++;
    tally->undescribed += function->isa == WS_ISA_NONE;
    tally->unnamed += !name || name->rank == WS_NAME_MADE_UP;
    // Go runs all of its code under this function.
    tally->is_go |= strcmp(function->raw_name, "wasm_pc_f_loop") == 0;
  }
}

static void tally_values(const ws_profile_t *profile, tally_t *tallies) {
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    const ws_function_t *function =
        &profile->functions.items[profile->frames.items[node->frame].function];
    if (function->kind != WS_FUNCTION_GUEST) continue;
    tallies[function->module].value += node->value;
    if (!function->lines.count) tallies[function->module].value_without_lines += node->value;
  }
}

// A recording does not say what its module was made from, and only advice depends on this.
static bool is_text_format(const ws_profile_module_t *module) {
  const char *extension = strrchr(module->name, '.');
  return extension && strcmp(extension, ".wat") == 0;
}

// The adapter and shims in a component, which their user cannot build otherwise.
static bool is_generated(const ws_profile_module_t *module) {
  return ws_bytes_start_with(ws_bytes_of(module->name), ws_bytes_of("wit-component"));
}

static ws_status_t note_what_is_missing(ws_profile_t *profile, const ws_profile_module_t *module,
                                        const tally_t *tally) {
  if (tally->undescribed) {
    return ws_profile_add_note(profile,
                               "The recording does not describe %zu of the functions of %s, and "
                               "the module has changed or is gone: pass that build with --module.",
                               tally->undescribed, module->name);
  }
  if (tally->function_count == 0 || is_generated(module)) return WS_OK;
  if (tally->is_go) {
    const char *on_stacks =
        ", and which resumes a goroutine without its callers: inclusive shares can be too low";
    return ws_profile_add_note(profile, "%s was built by Go, which writes no DWARF%s.",
                               module->name, profile->has_stacks ? on_stacks : "");
  }
  if (!module->has_lines && is_text_format(module)) {
    return ws_profile_add_note(profile, "%s is in the text format, which has no source lines.",
                               module->name);
  }
  bool lacks_names = tally->unnamed > tally->function_count / 2;
  // A program built without -g often links a library that has lines, so a few are not enough.
  bool lacks_lines = !module->has_lines || tally->value_without_lines > tally->value / 2;
  if (profile->only_functions) lacks_lines = false;
  if (!lacks_names && !lacks_lines) return WS_OK;
  const char *what = !lacks_lines  ? "function names"
                     : lacks_names ? "function names or source lines"
                                   : "source lines";
  return ws_profile_add_note(
      profile, "%s has no %s%s: build it with -g, or pass its unstripped build with --module.",
      module->name, what, lacks_lines && module->has_lines ? " for most of its hot code" : "");
}

ws_status_t ws_loader_advise(ws_loader_t *loader) {
  ws_profile_t *profile = loader->profile;
  tally_t *tallies = calloc(profile->modules.count + 1, sizeof *tallies);
  if (!tallies) return ws_out_of_memory();
  tally_functions(loader, tallies);
  tally_values(profile, tallies);
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->modules.count; i++) {
    status = note_what_is_missing(profile, &profile->modules.items[i], &tallies[i]);
  }
  free(tallies);
  return status;
}
