#include "cli/summary.h"

#include <stdio.h>

#include "analysis/metrics.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "output/text/summary.h"

void ws_warn_of_late_options(const ws_arguments_t *arguments, const char *operand) {
  for (size_t i = 1; i < arguments->operand_count; i++) {
    const char *word = arguments->operands[i];
    const ws_option_t *option = ws_command_option(arguments->command, word);
    if (!option || strcmp(option->name, "help") == 0) continue;
    ws_say("%s follows the %s, so it goes to the guest; wasmscope's own options come first", word,
           operand);
    return;
  }
}

void ws_say_nothing_recorded(const char *path) {
  ws_say("there is nothing to record, so %s was not written", path);
}

ws_status_t ws_show_summary(const char *path, int descriptor) {
  if (descriptor < 0) return WS_OK;
  ws_profile_t *profile = NULL;
  ws_stream_t stream = {.path = path, .descriptor = descriptor};
  WS_TRY(ws_profile_read(&stream, &(ws_open_options_t){0}, &profile));
  fputc('\n', stderr);
  ws_status_t status = ws_view_summary(profile, ws_terminal_of(stderr), stderr);
  bool has_code = ws_knows_lines(profile->metric);
  ws_profile_destroy(profile);
  WS_TRY(status);
  fputc('\n', stderr);
  ws_say("wrote %s; see more with 'wasmscope report'%s%s", path,
         has_code ? " and 'wasmscope annotate'" : "",
         strcmp(path, WS_DEFAULT_RECORDING) == 0 ? "" : " on it");
  return WS_OK;
}
