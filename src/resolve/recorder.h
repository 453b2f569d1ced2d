// Writes a recording as a run goes. Names, lines, code and source text of each function that is
// added follow from a thread of the recorder's own, so that reading debug data holds nothing up.
// Calls must not overlap. Errors start with the path. Once a write has failed the file stays as it
// is, and every later call gives that error.
#ifndef WS_RESOLVE_RECORDER_H
#define WS_RESOLVE_RECORDER_H

#include "recording/writer.h"
#include "symbols/binary.h"
#include "symbols/remap.h"

typedef struct ws_recorder_t ws_recorder_t;

// All of it must outlive the recorder.
typedef struct ws_recorder_options_t {
  const char *path;
  bool appends;  // The run is added to the file when it is finished, and published beside it.
  const char *command;
  uint32_t rate;            // 0 for a run that is not sampled.
  bool without_waiting;     // Threads that wait are not sampled, so wall time is no metric.
  bool misses_guest_marks;  // So a module that sets any gets a note.
  ws_remaps_t remaps;       // For finding source text.
  bool without_sources;
  ws_notices_t notices;  // About source files that are left out.
} ws_recorder_options_t;

// Proves that the file can be written, and leaves an earlier one alone.
WS_MUST_USE ws_status_t ws_recorder_create(const ws_recorder_options_t *options,
                                           ws_recorder_t **out_recorder);

// Gives the file its name before it is finished. An earlier one is kept as PATH.old. This call may
// overlap others, and they report its failure.
void ws_recorder_publish(ws_recorder_t *recorder);

// Instead of that, for a counted run: until the recording is finished, its name goes to a file of
// the modules' paths and these counters files. Each call replaces the last. A failure spoils
// nothing.
WS_MUST_USE ws_status_t ws_recorder_publish_counters(ws_recorder_t *recorder,
                                                     const ws_writer_t *instances,
                                                     size_t instance_count);

// As ws_output_open_early.
int ws_recorder_open_early(const ws_recorder_t *recorder);

// As ws_output_reopen. Accepts NULL.
int ws_recorder_reopen(const ws_recorder_t *recorder);

// `described_by` is the module itself or an unstripped build of it. Both must outlive the recorder,
// whose thread uses their symbols from the first ws_recorder_add_function on.
WS_MUST_USE ws_status_t ws_recorder_add_module(ws_recorder_t *recorder, ws_binary_t *binary,
                                               ws_binary_t *described_by, uint32_t *out_id);

bool ws_recorder_has_modules(const ws_recorder_t *recorder);
// The `binary` of the module with this id, or NULL if there is none yet.
const ws_binary_t *ws_recorder_binary(const ws_recorder_t *recorder, uint32_t id);

// Add each function once, on first sight, and once more for each further body of machine code.
// `native` is copied, and may be NULL.
WS_MUST_USE ws_status_t ws_recorder_add_function(ws_recorder_t *recorder, uint32_t module,
                                                 uint32_t index, const ws_native_code_t *native,
                                                 uint32_t *out_id);
// For every kind but the guest's. Equal ones get one id.
WS_MUST_USE ws_status_t ws_recorder_add_named_function(ws_recorder_t *recorder,
                                                       ws_function_kind_t kind, const char *name,
                                                       uint32_t *out_id);

// As in ws_frame_t. Add each frame once.
WS_MUST_USE ws_status_t ws_recorder_add_frame(ws_recorder_t *recorder, uint32_t function,
                                              uint32_t offset, uint32_t native_offset,
                                              uint32_t *out_id);

// All three are WS_NONE unless it is a frame of the guest's.
typedef struct ws_recorded_frame_t {
  uint32_t module;
  uint32_t index;
  uint32_t offset;
} ws_recorded_frame_t;

ws_recorded_frame_t ws_recorder_frame(const ws_recorder_t *recorder, uint32_t id);

// Samples of no such thread are of WS_ANY_THREAD.
WS_MUST_USE ws_status_t ws_recorder_add_thread(ws_recorder_t *recorder, const ws_thread_t *thread,
                                               uint32_t *out_id);

// The last thread that was added with the same numbers, or else this one.
WS_MUST_USE ws_status_t ws_recorder_find_thread(ws_recorder_t *recorder, const ws_thread_t *thread,
                                                uint32_t *out_id);

// `kind` is WS_COUNT_NONE in a sampled run, where the time is on the clock of the samples.
WS_MUST_USE ws_status_t ws_recorder_add_mark(ws_recorder_t *recorder, ws_count_kind_t kind,
                                             uint32_t thread, uint64_t time, const char *name);
// Adds a note if the module has code that sets marks.
WS_MUST_USE ws_status_t ws_recorder_note_unseen_marks(ws_recorder_t *recorder,
                                                      const ws_binary_t *binary);

// Says that some samples know no finer place than this. At first they know the instruction.
WS_MUST_USE ws_status_t ws_recorder_limit_resolution(ws_recorder_t *recorder,
                                                     ws_resolution_t resolution);

WS_MUST_USE ws_status_t ws_recorder_add_sample(ws_recorder_t *recorder, const ws_sample_t *sample);
WS_MUST_USE ws_status_t ws_recorder_add_lost(ws_recorder_t *recorder, uint64_t count);
WS_MUST_USE ws_status_t ws_recorder_add_series(ws_recorder_t *recorder, const ws_series_t *series);
WS_MUST_USE ws_status_t ws_recorder_add_note(ws_recorder_t *recorder, const char *text);

// Starts to describe every function of a module, so that little is left when its counts come.
WS_MUST_USE ws_status_t ws_recorder_describe_module(ws_recorder_t *recorder, uint32_t module);

// Also describes every function of the module, or those in a heap's stacks.
WS_MUST_USE ws_status_t ws_recorder_add_counts(ws_recorder_t *recorder,
                                               const ws_module_counts_t *counts);

// Writes all that was added to the file.
WS_MUST_USE ws_status_t ws_recorder_flush(ws_recorder_t *recorder);

// Waits for the descriptions and completes the file. Of `run` it takes the ending and the times.
WS_MUST_USE ws_status_t ws_recorder_finish(ws_recorder_t *recorder, const ws_run_t *run);

// Removes the file if it was not published.
void ws_recorder_destroy(ws_recorder_t *recorder);

#endif
