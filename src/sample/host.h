// What sampling needs of an engine: where its code is, and what to call it. Every host sees every
// process, and finds out for itself which are its own.
//
// The calls come on one thread, in the order of their times, usually a few milliseconds late. The
// process runs on meanwhile and may have ended, and ticks queue up, so be quick. An error ends the
// recording, though never the command: for what only spoils a part of it, add a note instead.
#ifndef WS_SAMPLE_HOST_H
#define WS_SAMPLE_HOST_H

#include "sample/stack.h"

typedef struct ws_host_t ws_host_t;

// The first member of a host's own struct. All but `push_frames` and `destroy` may be NULL.
struct ws_host_t {
  // After a fork or an exec, before all else about the process.
  ws_status_t (*start_process)(ws_host_t *host, ws_process_t *process);

  // Memory has become executable. With perf events this comes at once, also for memory that was
  // executable before. With ptrace it comes when a stack first leads there, and memory that is
  // replaced in the same place goes unnoticed. A fork's mappings come before its first tick.
  ws_status_t (*see_mapping)(ws_host_t *host, ws_process_t *process, const ws_mapping_t *mapping);

  // The call above can be late enough for the memory to be gone. So where it can, this one comes
  // first, without delay and on another thread. It may give a block from malloc, and then
  // `see_capture` is lent that, in place of `see_mapping`.
  void *(*capture_mapping)(pid_t thread, const ws_mapping_t *mapping);
  ws_status_t (*see_capture)(ws_host_t *host, ws_process_t *process, const ws_mapping_t *mapping,
                             const void *capture);

  // Before each tick is unwound: bring `process->code` up to the tick's time.
  ws_status_t (*see_tick)(ws_host_t *host, ws_process_t *process, const ws_tick_t *tick);

  // Where native code has no unwind table: the pc is a word on the stack that points into one of
  // this host's regions, and the sp lies just above it. If that is the return address of a call
  // that is still going on, set the fp of the caller.
  bool (*find_live_frame)(const ws_trace_t *trace, const ws_region_t *region,
                          ws_registers_t *inout_registers);

  // For each step in one of this host's regions, outermost first: push any number of frames.
  // Steps in the host's own code are named from its ELF symbols, and are shown only if no region
  // lies further in.
  ws_status_t (*push_frames)(ws_host_t *host, const ws_trace_t *trace, size_t step,
                             ws_stack_t *stack);

  // After its last tick, also after an error. Release its `host_data`.
  void (*end_process)(ws_host_t *host, ws_process_t *process);

  // After all processes, while the recorder still takes notes.
  ws_status_t (*finish)(ws_host_t *host);

  // After the recorder is destroyed, so a host may own the modules that it added.
  void (*destroy)(ws_host_t *host);

  // The sampler sets these two.
  size_t slot;          // In each process's `host_data`.
  uint64_t start_time;  // On CLOCK_MONOTONIC. The times of samples count from it.
};

// All of it outlives the host.
typedef struct ws_host_options_t {
  ws_recorder_t *recorder;
  char *const *argv;      // The command.
  ws_binaries_t modules;  // Those of --module.
  // Private and empty, and removed with all that it holds. NULL if none could be made.
  const char *folder;
  ws_notices_t notices;
} ws_host_options_t;

// Called before the command starts and before any thread exists. The command inherits this
// process's environment, so setenv reaches it.
typedef ws_status_t ws_host_create_t(const ws_host_options_t *options, ws_host_t **out_host);

#endif
