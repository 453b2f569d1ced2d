// A signal that is sent to the whole process group reaches the command by itself, and must not be
// passed on as well. Nothing in a signal says how it was sent, so an idle process in the group is
// asked whether it got one too. Since it outlives a killed wasmscope, it also cleans up then.
#ifndef WS_SAMPLE_WITNESS_H
#define WS_SAMPLE_WITNESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/status.h"

static inline bool ws_stops_a_job(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

typedef struct ws_witness_t {
  pid_t process;
  int socket;
} ws_witness_t;

// All signals must be blocked. `folder` is what to remove, or NULL.
WS_MUST_USE ws_status_t ws_witness_start(const char *folder, ws_witness_t *out_witness);

// Ask once for each signal that this process receives, before taking the next. It is also true if
// the group has since been sent one that cancels it.
bool ws_witness_has_received(const ws_witness_t *witness, int signal);

// It leaves the folder alone.
void ws_witness_stop(const ws_witness_t *witness);

#endif
