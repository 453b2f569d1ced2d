// Opens a page in a browser that has started, and follows it, its frames, its workers and the
// windows that it opens, until the visit ends.
//
// js/browser/ runs first in each realm. V8's debugger keeps wasm in its baseline tier, so it is on
// only when counting, where a realm stops in it to wait for a module's counting copy.
#ifndef WS_HOST_BROWSER_VISIT_H
#define WS_HOST_BROWSER_VISIT_H

#include "host/browser/counts.h"
#include "host/browser/process.h"
#include "host/browser/samples.h"

// All of it is borrowed. It has one of `samples` and `counts`.
typedef struct ws_visit_options_t {
  const ws_browser_t *browser;
  const char *url;
  uint64_t duration;  // In nanoseconds, or 0 for no limit.
  int signals;        // A signalfd for those that end the visit.
  ws_page_modules_t *modules;
  ws_page_samples_t *samples;
  ws_page_counts_t *counts;
  // Gets each line of the console. It is NULL if there is a window, where dialogs are the user's.
  void (*print)(bool is_error, const char *line);
} ws_visit_options_t;

typedef struct ws_visit_result_t {
  const char *ending;
  int signal;  // That ended it, or 0.
  uint64_t wall_time;
  bool has_trapped;   // And nothing caught that.
  ws_strings_t gaps;  // A sentence for each kind of data that is missing.
} ws_visit_result_t;

// Release the gaps also after a failure.
WS_MUST_USE ws_status_t ws_visit(const ws_visit_options_t *options, ws_visit_result_t *out_result);

#endif
