// Starts Chromium with a profile of its own. A guardian process stands between the two, and ends
// every process of the browser and removes the profile when this one lets go, or is killed.
#ifndef WS_HOST_BROWSER_PROCESS_H
#define WS_HOST_BROWSER_PROCESS_H

#include <sys/types.h>

#include "base/writer.h"

typedef struct ws_browser_options_t {
  const char *program;  // NULL for the first that is on the path.
  bool is_headless;
  bool visits_own_server;
  bool is_sampled;
} ws_browser_options_t;

// Zeroed, it was never started.
typedef struct ws_browser_t {
  const char *program;
  int devtools;  // A socket to its end of the protocol.
  int log;       // A file of what it printed.
  int leash;     // The guardian acts when this closes.
  pid_t guardian;
} ws_browser_t;

// Call it before any thread exists.
WS_MUST_USE ws_status_t ws_browser_start(const ws_browser_options_t *options,
                                         ws_browser_t *out_browser);

// The error for a browser that ended before it answered, with the last that it printed.
WS_ERROR_RESULT ws_status_t ws_browser_failure(const ws_browser_t *browser);

// Returns once nothing of it is left.
void ws_browser_stop(ws_browser_t *browser);

#endif
