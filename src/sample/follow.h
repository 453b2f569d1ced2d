// Samples a command, with its threads and children, from its start to its end.
#ifndef WS_SAMPLE_FOLLOW_H
#define WS_SAMPLE_FOLLOW_H

#include "sample/command.h"
#include "sample/tracker.h"

typedef enum ws_method_t {
  WS_METHOD_PERF,
  WS_METHOD_PTRACE,
  WS_METHOD_ANY,  // The first of those that the kernel allows, and ptrace for threads that run Go.
} ws_method_t;

typedef struct ws_follow_options_t {
  char *const *argv;
  const char *folder;  // As in ws_command_options_t.
  ws_method_t method;
  uint32_t rate;
  ws_recorder_t *recorder;
  ws_host_t *hosts[WS_HOST_LIMIT];
} ws_follow_options_t;

typedef struct ws_followed_t {
  bool is_refused;  // By the kernel, so the command did not start.
  ws_method_t method;
  ws_ending_t ending;
  ws_tracker_totals_t totals;
} ws_followed_t;

// As ws_run_to_end. Once the command has started, a failure ends only the recording.
WS_MUST_USE ws_status_t ws_follow(const ws_follow_options_t *options, ws_followed_t *out_result);

#endif
