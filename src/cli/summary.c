#include "cli/summary.h"

#include <stdio.h>
#include <sys/stat.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "view/knowledge.h"
#include "view/summary.h"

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

ws_status_t ws_show_summary(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return WS_OK;
  ws_profile_t *profile = NULL;
  WS_TRY(ws_recording_load(path, &(ws_load_options_t){0}, &profile));
  fputc('\n', stderr);
  ws_status_t status = ws_view_summary(profile, ws_terminal_of(stderr), stderr);
  bool has_code = ws_sees_inside(profile);
  ws_profile_destroy(profile);
  WS_TRY(status);
  fputc('\n', stderr);
  ws_say("wrote %s; see more with 'wasmscope report'%s%s", path,
         has_code ? " and 'wasmscope annotate'" : "",
         strcmp(path, WS_DEFAULT_RECORDING) == 0 ? "" : " on it");
  return WS_OK;
}
