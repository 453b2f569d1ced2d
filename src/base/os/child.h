// Runs Node to its end.
#ifndef WS_BASE_OS_CHILD_H
#define WS_BASE_OS_CHILD_H

#include <stdint.h>

#include "base/status.h"

typedef struct ws_child_result_t {
  int exit_code;
  int signal;           // That ended it, or 0.
  int received_signal;  // The last stop signal that this process received, or 0.
  uint64_t wall_time;
  uint64_t cpu_time;
} ws_child_result_t;

typedef struct ws_child_options_t {
  char *const *argv;
  int signals;                       // A descriptor, or -1.
  void (*meanwhile)(void *context);  // Called now and then while the child runs. May be NULL.
  void *context;
} ws_child_options_t;

// Finds `argv[0]` on the path. SIGINT, SIGTERM and SIGHUP are passed on to it, and each appends its
// number to the file `signals`, unless that is -1. They stay blocked on return.
WS_MUST_USE ws_status_t ws_child_run(const ws_child_options_t *options,
                                     ws_child_result_t *out_result);

// Ends this process as a child ended that was killed, so that a calling shell stops too.
void ws_die_of(int signal_number);

#endif
