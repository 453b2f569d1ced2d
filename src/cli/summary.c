#include "cli/summary.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/filter/own.h"
#include "analysis/filter/wrappers.h"
#include "analysis/table.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/notes.h"
#include "output/text/summary.h"
#include "resolve/own.h"

enum { MUCH_IN_LIBRARIES_PERCENT = 25 };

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

static ws_status_t read_recording(const char *path, int descriptor, ws_profile_t **out_profile) {
  ws_stream_t stream = {.path = path, .descriptor = dup(descriptor), .is_own = true};
  if (stream.descriptor < 0 || lseek(descriptor, 0, SEEK_SET) < 0)
    return ws_system_error(errno, "%s", path);
  return ws_profile_read(&stream, &(ws_open_options_t){0}, out_profile);
}

static bool is_much(const ws_profile_t *profile, uint64_t value) {
  return value && ws_reaches(value, MUCH_IN_LIBRARIES_PERCENT, profile->metric->total);
}

static ws_status_t read_own_profile(const char *path, int descriptor, ws_profile_t **out_own) {
  WS_TRY(read_recording(path, descriptor, out_own));
  ws_key_set_t files = {0};
  ws_status_t status = ws_find_own_files(*out_own, NULL, &files);
  if (!status) status = ws_keep_own_code(*out_own, &files);
  ws_key_set_release(&files);
  return status;
}

// Gives a second profile, of the user's own code, if libraries hold much of the first.
static ws_status_t read_own_code(const char *path, int descriptor, ws_profile_t *profile,
                                 ws_profile_t **out_own) {
  if (ws_is_of_memory(profile, profile->metric)) {
    WS_TRY(read_own_profile(path, descriptor, out_own));
    return ws_skip_wrappers(*out_own);
  }
  if (ws_says_only_what_is_covered(profile)) return WS_OK;
  ws_key_set_t files = {0};
  ws_own_shares_t shares = {0};
  ws_status_t status =
      ws_knows_lines(profile->metric) ? ws_find_own_files(profile, NULL, &files) : WS_OK;
  if (!status && files.count) status = ws_own_shares_find(profile, &files, &shares);
  ws_key_set_release(&files);
  WS_TRY(status);
  if (!profile->metric->has_stacks && is_much(profile, shares.uncharged)) {
    WS_TRY(ws_profile_add_note(
        profile,
        "Called libraries hold much of the cost; --count stacks finds your lines that call them."));
  }
  if (is_much(profile, shares.own) || is_much(profile, shares.charged))
    WS_TRY(ws_note_unseen_lines(profile));
  return is_much(profile, shares.charged) ? read_own_profile(path, descriptor, out_own) : WS_OK;
}

ws_status_t ws_show_summary(const char *path, bool is_appended, int descriptor,
                            ws_profile_t *profile) {
  if (descriptor < 0) {
    ws_profile_destroy(profile);
    return WS_OK;
  }
  ws_profile_t *own = NULL;
  ws_status_t status = profile ? WS_OK : read_recording(path, descriptor, &profile);
  if (!status && profile) status = read_own_code(path, descriptor, profile, &own);
  (void)close(descriptor);
  if (!status) fputc('\n', stderr);
  if (!status) status = ws_view_summary(profile, own, ws_terminal_of(stderr), stderr);
  const char *more = "'";
  if (profile && ws_knows_lines(profile->metric)) more = "' and 'wasmscope annotate'";
  if (profile && ws_is_of_memory(profile, profile->metric)) more = " --own --metric NAME'";
  ws_profile_destroy(profile);
  ws_profile_destroy(own);
  WS_TRY(status);
  fputc('\n', stderr);
  ws_say("%s %s; see more with 'wasmscope report%s%s", is_appended ? "added this run to" : "wrote",
         path, more, strcmp(path, WS_DEFAULT_RECORDING) == 0 ? "" : " on it");
  return WS_OK;
}
