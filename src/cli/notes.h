// Says what the chosen metric cannot show in a view, and how to record one that can.
#ifndef WS_CLI_NOTES_H
#define WS_CLI_NOTES_H

#include "profile/profile.h"

// For a view that looks inside functions.
WS_MUST_USE ws_status_t ws_note_unseen_lines(ws_profile_t *profile);

// What --own cannot charge to a line, or NULL.
const char *ws_uncharged_note(const ws_metric_t *metric);
// Adds that to a profile of own code. Coverage charges nothing, and has no use for it.
WS_MUST_USE ws_status_t ws_note_uncharged(ws_profile_t *profile);

#endif
