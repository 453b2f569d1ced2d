#include "cli/browse/browse.h"

#include <stdlib.h>
#include <strings.h>

#include "base/os/clock.h"
#include "cli/commands.h"
#include "symbols/paths.h"

static const ws_option_t browse_options[] = {
    {"headless", 0, NULL, "Open no window, and print the page's console"},
    {"duration", 0, "SECONDS", "Stop after so long"},
    {"browser", 0, "PROGRAM", "Chromium or Chrome (default: the first on the path)"},
    {"quiet", 'q', NULL, "No summary"},
    {0},
};

static uint64_t read_duration(const ws_arguments_t *arguments) {
  static const double longest = 1e9;
  const char *text = ws_argument_text(arguments, "duration", NULL);
  if (!text) return 0;
  char *end;
  double seconds = strtod(text, &end);
  if (*end || !(seconds >= 0.001 && seconds <= longest)) {
    ws_usage_error(arguments, "--duration takes a number of seconds above 0, not '%s'", text);
  }
  return (uint64_t)(seconds * (double)WS_NANOSECONDS_PER_SECOND);
}

static bool is_address(const ws_arguments_t *arguments, const char *page) {
  if (strncasecmp(page, "http://", strlen("http://")) == 0 ||
      strncasecmp(page, "https://", strlen("https://")) == 0) {
    return true;
  }
  if (ws_is_url(ws_bytes_of(page))) {
    ws_usage_error(arguments,
                   "a URL starts with http:// or https://, and a local page is named by its path");
  }
  const char *extension = strrchr(page, '.');
  if (extension && (strcmp(extension, ".wasm") == 0 || strcmp(extension, ".wat") == 0)) {
    ws_usage_error(arguments, "browse takes a page, not a module; did you mean 'run'?");
  }
  return false;
}

static int browse_main(const ws_arguments_t *arguments) {
  bool is_served = !is_address(arguments, arguments->operands[0]);
  ws_browse_options_t options = {
      .page = arguments->operands[0],
      .browser = {ws_argument_text(arguments, "browser", NULL),
                  ws_argument_given(arguments, "headless"), is_served,
                  !ws_argument_given(arguments, "count")},
      .duration = read_duration(arguments),
      .count_kind = ws_argument_count_kind(arguments, WS_COUNT_NONE),
      .is_quiet = ws_argument_given(arguments, "quiet"),
      .recording = ws_read_recording_options(arguments),
  };
  if (!options.count_kind && options.recording.rate == 0) {
    ws_usage_error(arguments, "browse needs a --rate above 0");
  }
  return ws_browse(arguments, &options);
}

const ws_command_t ws_browse_command = {
    .name = "browse",
    .summary = "Open a page in Chromium, and record the wasm in it and in its workers",
    .operands = "URL|FOLDER|FILE",
    .min_operands = 1,
    .max_operands = 1,
    .option_groups = {ws_recording_options, browse_options, ws_symbol_options},
    .example = "wasmscope browse --headless --duration 10 dist/",
    .main = browse_main,
};
