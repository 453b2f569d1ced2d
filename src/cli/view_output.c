#include "cli/view_output.h"

#include <fnmatch.h>

#include "base/file.h"
#include "cli/inputs.h"

static bool is_input(const ws_arguments_t *arguments, const char *path) {
  static const char *const options[] = {"module", "old-module", "new-module"};
  for (size_t i = 0; i < WS_COUNT_OF(options); i++) {
    size_t cursor = 0;
    for (const char *module; (module = ws_argument_next(arguments, options[i], &cursor));) {
      if (ws_is_same_file(module, path)) return true;
    }
  }
  for (size_t i = 0; i < arguments->operand_count; i++) {
    if (ws_is_same_file(arguments->operands[i], path)) return true;
  }
  return arguments->operand_count == 0 && ws_is_same_file(WS_DEFAULT_RECORDING, path);
}

ws_status_t ws_open_view_output(const ws_arguments_t *arguments, ws_output_t *out_output) {
  const char *path = ws_argument_text(arguments, "output", NULL);
  if (path && is_input(arguments, path)) {
    return ws_error("%s: it is an input, and -o would replace it", path);
  }
  return ws_output_open(path, out_output);
}

bool ws_output_is_named(const ws_arguments_t *arguments,
                        const char *const patterns[WS_PATTERN_LIMIT]) {
  const char *path = ws_argument_text(arguments, "output", "");
  const char *slash = strrchr(path, '/');
  for (size_t i = 0; i < WS_PATTERN_LIMIT && patterns[i]; i++) {
    if (fnmatch(patterns[i], slash ? slash + 1 : path, FNM_CASEFOLD) == 0) return true;
  }
  return false;
}

ws_status_t ws_check_clock(const ws_arguments_t *arguments, const ws_profile_t *profile) {
  bool has_time = !profile->counted && !ws_has_dispatches(profile);
  if (has_time || !ws_argument_given(arguments, "clock")) return WS_OK;
  return ws_error("--clock needs samples, and this profile has counts, not time");
}
