// Turns what happens in processes into samples: it keeps their maps of code, unwinds each tick, has
// the hosts name the frames, and writes to the recorder. Calls must not overlap. A process is
// recorded, from its start, only if its map of code comes to have wasm.
#ifndef WS_SAMPLE_TRACKER_H
#define WS_SAMPLE_TRACKER_H

#include "sample/event.h"
#include "sample/go/threads.h"
#include "sample/host.h"

typedef struct ws_tracker_t ws_tracker_t;

// All of it must outlive the tracker.
typedef struct ws_tracker_options_t {
  ws_recorder_t *recorder;
  ws_host_t *hosts[WS_HOST_LIMIT];  // Unused ones are NULL.
  uint64_t start_time;              // On CLOCK_MONOTONIC. Samples count from it.
  bool is_told_of_mappings;         // If not, it reads /proc when it meets an unknown address.
  // For a source that misses the time in the kernel, which is then read from /proc: its period.
  uint64_t kernel_period;
  ws_go_threads_t *go_threads;  // NULL if no source would stop them.
} ws_tracker_options_t;

WS_MUST_USE ws_status_t ws_tracker_create(const ws_tracker_options_t *options,
                                          ws_tracker_t **out_tracker);
void ws_tracker_destroy(ws_tracker_t *tracker);

// The process with this id, which is started if it is new. It is valid until it ends.
WS_MUST_USE ws_status_t ws_tracker_process(ws_tracker_t *tracker, pid_t id,
                                           ws_process_t **out_process);

WS_MUST_USE ws_status_t ws_tracker_add_tick(ws_tracker_t *tracker, const ws_tick_t *tick);

WS_MUST_USE ws_status_t ws_tracker_add_event(ws_tracker_t *tracker, const ws_source_event_t *event);

// Now and then: hands what there is to the kernel. The recording is published once there is wasm.
WS_MUST_USE ws_status_t ws_tracker_flush(ws_tracker_t *tracker);

// Ends the processes that are left, and finishes the hosts.
WS_MUST_USE ws_status_t ws_tracker_finish(ws_tracker_t *tracker);

// In periods of the rate.
typedef struct ws_tracker_totals_t {
  bool has_wasm;
  uint64_t recorded;
  uint64_t in_kernel;   // Of those, without a stack.
  uint64_t cut;         // Of those, in generated code, with a stack that was deeper than its copy.
  uint64_t lacking_go;  // Of those, in Go code whose callers could not be read.
  uint64_t squares;     // The sum of the square of each recorded tick's periods.
  uint64_t left_out;    // Of processes without wasm.
} ws_tracker_totals_t;

ws_tracker_totals_t ws_tracker_totals(const ws_tracker_t *tracker);

#endif
