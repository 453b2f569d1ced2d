// Shows a page in the user's browser.
#ifndef WS_CLI_OPENER_H
#define WS_CLI_OPENER_H

#include "base/writer.h"

// Appends where the page of a profile is kept: a private folder of the user's cache, since a
// browser reads it late, and again at each reload. The same profile always gets the same file.
WS_MUST_USE ws_status_t ws_choose_page_path(const char *profile_path, ws_writer_t *inout_path);

// With $BROWSER, the desktop's opener or a known browser, which is left running.
WS_MUST_USE ws_status_t ws_open_page(const char *path);

#endif
