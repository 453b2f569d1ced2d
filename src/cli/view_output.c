#include "cli/view_output.h"

#include <fnmatch.h>

#include "cli/inputs.h"
#include "cli/overwrite.h"

ws_status_t ws_open_view_output(const ws_arguments_t *arguments, ws_output_t *out_output) {
  const char *path = ws_argument_text(arguments, "output", NULL);
  if (path) {
    WS_TRY(ws_protect_input(ws_profile_path(arguments), path));
    WS_TRY(ws_protect_inputs(arguments, arguments->operand_count, path));
    WS_TRY(ws_protect_recording(path));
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
