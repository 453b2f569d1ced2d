// Turns what happens in processes into samples: it keeps their maps of code, unwinds each tick, has
// the hosts name the frames, and writes to the recorder. Calls must not overlap.
#ifndef WS_SAMPLE_TRACKER_H
#define WS_SAMPLE_TRACKER_H

#include "sample/host.h"

typedef struct ws_tracker_t ws_tracker_t;

// All of it must outlive the tracker.
typedef struct ws_tracker_options_t {
  ws_recorder_t *recorder;
  ws_host_t *hosts[WS_HOST_LIMIT];  // Unused ones are NULL.
  uint64_t start_time;              // On CLOCK_MONOTONIC. Samples count from it.
  bool is_told_of_mappings;         // If not, it reads /proc when it meets an unknown address.
} ws_tracker_options_t;

WS_MUST_USE ws_status_t ws_tracker_create(const ws_tracker_options_t *options,
                                          ws_tracker_t **out_tracker);
void ws_tracker_destroy(ws_tracker_t *tracker);

// The process with this id, which is started if it is new. It is valid until it ends.
WS_MUST_USE ws_status_t ws_tracker_process(ws_tracker_t *tracker, pid_t id,
                                           ws_process_t **out_process);

WS_MUST_USE ws_status_t ws_tracker_add_tick(ws_tracker_t *tracker, const ws_tick_t *tick);

// Ends the processes that are left, and finishes the hosts.
WS_MUST_USE ws_status_t ws_tracker_finish(ws_tracker_t *tracker);

#endif
