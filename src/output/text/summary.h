// The few lines that a run prints when it ends.
#ifndef WS_OUTPUT_TEXT_SUMMARY_H
#define WS_OUTPUT_TEXT_SUMMARY_H

#include <stdio.h>

#include "base/os/terminal.h"
#include "profile/profile.h"

// The totals, the top functions and lines, and the notes.
WS_MUST_USE ws_status_t ws_view_summary(const ws_profile_t *profile, ws_terminal_t terminal,
                                        FILE *stream);

#endif
