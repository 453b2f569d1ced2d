// Runs a command so that its streams, signals, job control and ending are as without wasmscope.
#ifndef WS_SAMPLE_COMMAND_H
#define WS_SAMPLE_COMMAND_H

#include "sample/source.h"

typedef struct ws_ending_t {
  int exit_code;        // As a shell gives it, if the command could not be started.
  int signal;           // That ended it, or 0.
  int received_signal;  // The last of SIGINT, SIGTERM and SIGHUP that this process received, or 0.
  uint64_t wall_time;
  uint64_t cpu_time;
} ws_ending_t;

// Blocks all signals for good, to be passed on. Call it before any thread exists.
void ws_hold_signals(void);

typedef struct ws_command_options_t {
  char *const *argv;
  // Removed if this process is killed, which also kills the command. May be NULL.
  const char *folder;
  // Called on the thread that will use the source, before the command starts. It may give none. If
  // it fails, the command does not start. May be NULL.
  ws_status_t (*open_source)(void *context, pid_t process, ws_source_t **out_source);
  void *context;
} ws_command_options_t;

// From the main thread. Of the descriptors that the command inherits, this process keeps only
// standard error. Processes that outlive the command are left to run.
WS_MUST_USE ws_status_t ws_run_to_end(const ws_command_options_t *options, ws_ending_t *out_ending);

#endif
