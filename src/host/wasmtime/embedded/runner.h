// One profiled run, from compiling to the finished recording, however the guest ends.
#ifndef WS_HOST_WASMTIME_EMBEDDED_RUNNER_H
#define WS_HOST_WASMTIME_EMBEDDED_RUNNER_H

#include "host/wasmtime/embedded/agents/announce.h"
#include "host/wasmtime/embedded/program.h"
#include "resolve/recorder.h"

typedef struct ws_runner_options_t {
  const ws_program_t *program;
  ws_recorder_t *recorder;  // Not yet published. NULL records nothing.
  uint32_t rate;            // 0 for no sampling.
  bool queries_instruments;
  ws_announcer_t *announcer;  // Open, or NULL. If the run is abandoned before it starts, in use.
  uint64_t start_time;        // Of the process, on the monotonic clock.
  ws_notices_t notices;
  // Called ten times a second while compiling, and once at its end. May be NULL.
  void (*on_compile)(void *context, uint64_t nanoseconds, bool finished);
  void *context;
} ws_runner_options_t;

typedef struct ws_run_result_t {
  bool started;           // Whether the guest was started.
  bool recorded_nothing;  // It had nothing to run, so earlier recordings were left alone.
  int stop_signal;        // The signal that stopped it, or 0.
  // A thread was left in the engine, by a signal or a timeout. It still refers to the program, so
  // leave the process without releasing that.
  bool abandoned;
  ws_outcome_t outcome;
  ws_memory_size_t memory;  // At the end.
  ws_writer_t instruments;  // The chunks that the modules returned.
} ws_run_result_t;

// Call ws_hold_stop_signals first. The status is wasmscope's own, never the guest's. Release the
// result also after a failure.
WS_MUST_USE ws_status_t ws_run_program(const ws_runner_options_t *options,
                                       ws_run_result_t *out_result);
void ws_run_result_release(ws_run_result_t *result);

#endif
