// perf's jitdump format. Each dump has a new folder to itself: its name is fixed, and `perf inject`
// writes a file beside it for each code index, so two JITs in one folder would ruin each other.
#ifndef WS_AGENT_JITDUMP_H
#define WS_AGENT_JITDUMP_H

#include "agent/batch.h"
#include "agent/log.h"

// Zeroed, it is closed.
typedef struct ws_jitdump_t {
  char *parent;  // Absolute, so that a child that has changed directory still finds it.
  ws_log_t log;
  void *marker;  // The executable mapping through which profilers find the file.
} ws_jitdump_t;

WS_MUST_USE ws_status_t ws_jitdump_create(ws_jitdump_t *dump, const char *parent);

// Starts a new file if the dump is closed. Calls must not overlap, even with different dumps.
WS_MUST_USE ws_status_t ws_jitdump_announce(ws_jitdump_t *dump, const ws_code_batch_t *batch);

// Lets go of the file without writing to it, as a forked child must. Async-signal-safe.
void ws_jitdump_close(ws_jitdump_t *dump);

// Ends the file, if one is open, and releases the dump.
WS_MUST_USE ws_status_t ws_jitdump_finish(ws_jitdump_t *dump);

#endif
