// Records a page.
#ifndef WS_CLI_BROWSE_BROWSE_H
#define WS_CLI_BROWSE_BROWSE_H

#include "cli/recording.h"
#include "host/browser/process.h"

typedef struct ws_browse_options_t {
  const char *page;  // A URL, unless the browser visits our own server.
  ws_browser_options_t browser;
  uint64_t duration;  // In nanoseconds, or 0 for no limit.
  ws_count_kind_t count_kind;
  bool is_quiet;
  ws_recorder_options_t recording;
} ws_browse_options_t;

// Also reads ws_symbol_options. Gives the exit code.
int ws_browse(const ws_arguments_t *arguments, const ws_browse_options_t *options);

#endif
