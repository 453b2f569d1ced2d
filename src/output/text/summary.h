// The few lines that a run prints when it ends.
#ifndef WS_OUTPUT_TEXT_SUMMARY_H
#define WS_OUTPUT_TEXT_SUMMARY_H

#include <stdio.h>

#include "base/os/terminal.h"
#include "profile/profile.h"

// The totals, the top functions and lines, and the notes. `own` is the same profile with only the
// user's code, whose lines then come first, or NULL. For memory it gives only those.
WS_MUST_USE ws_status_t ws_view_summary(const ws_profile_t *profile, const ws_profile_t *own,
                                        ws_terminal_t terminal, FILE *stream);

#endif
