// What the commands that run a guest say on standard error, before and after it.
#ifndef WS_CLI_SUMMARY_H
#define WS_CLI_SUMMARY_H

#include "cli/command.h"
#include "profile/profile.h"

// `operand` is what the first one is, such as "module".
void ws_warn_of_late_options(const ws_arguments_t *arguments, const char *operand);

// Reads the recording back, so that the summary shows what was really kept. It reads and closes
// `descriptor`, since another run may have taken the path by now. For -1 it shows nothing.
// `profile` is what it holds, if that has been read, or else NULL. This destroys it.
WS_MUST_USE ws_status_t ws_show_summary(const char *path, bool is_appended, int descriptor,
                                        ws_profile_t *profile);

void ws_say_nothing_recorded(const char *path);

#endif
