// Runs a command so that its streams, signals, job control and ending are as without wasmscope.
#ifndef WS_SAMPLE_COMMAND_H
#define WS_SAMPLE_COMMAND_H

#include <stdint.h>

#include "base/status.h"

typedef struct ws_ending_t {
  int exit_code;
  int signal;           // That ended it, or 0.
  int received_signal;  // The last of SIGINT, SIGTERM and SIGHUP that this process received, or 0.
  uint64_t wall_time;
  uint64_t cpu_time;
} ws_ending_t;

#endif
