// Any number of recordings, added up in memory: a profile, and what they store in forms of their
// own. Memory grows with the distinct stacks and code, and with the samples only for a timeline.
#ifndef WS_RECORDING_RECORDING_H
#define WS_RECORDING_RECORDING_H

#include "profile/profile.h"
#include "recording/dispatches.h"
#include "recording/module_counts.h"
#include "recording/stream.h"
#include "symbols/binary.h"
#include "symbols/locator.h"

typedef struct ws_recording_t ws_recording_t;

// Takes the payload of a counters chunk, which only the instrumenter can read. It gives the kind of
// counting, and its errors name no file.
typedef struct ws_counter_reader_t {
  void *context;
  ws_status_t (*read)(void *context, ws_recording_t *recording, ws_reader_t *payload,
                      ws_count_kind_t *out_kind);
} ws_counter_reader_t;

// A module that a file holds data of.
typedef struct ws_module_use_t {
  uint32_t file;
  uint32_t module;
} ws_module_use_t;

// A run that --append began.
typedef struct ws_ticket_t {
  uint64_t number;
  uint32_t announcing_file;  // These two may be WS_NONE.
  uint32_t closing_file;     // Holds the run, or says that it was called off.
} ws_ticket_t;

// What a stack of a heap held at a peak.
typedef struct ws_peak_part_t {
  uint32_t counts;
  uint32_t stack;
  uint64_t bytes;
} ws_peak_part_t;

// Only the heaps of one run can have peaked together, so the run whose sum is highest stands.
typedef struct ws_peaks_t {
  WS_VECTOR(uint32_t) of_run;  // The counts that have a peak in the run that is being read.
  WS_VECTOR(ws_peak_part_t) highest;
  uint64_t total;  // Of that.
} ws_peaks_t;

// Zeroed, with a new profile, it is empty. After an error it can only be released.
struct ws_recording_t {
  ws_profile_t *profile;
  ws_remaps_t remaps;            // For the files of positions.
  ws_counter_reader_t counters;  // Without one, a counters chunk is an error.
  bool is_for_saving;            // Keeps the chunks that it cannot use, and refuses mixed rates.

  ws_locator_t *locator;
  WS_VECTOR(const char *) paths;  // Of the files so far.
  ws_key_set_t module_uses;
  uint32_t part_count;              // Of the headers so far.
  WS_VECTOR(uint32_t) first_parts;  // By module: `part_count` when it was first seen.
  size_t files_with_text;           // How many of the first files all hold source text.
  const char *first_sampled_path;
  WS_VECTOR(ws_module_counts_t) counts;
  ws_key_set_t count_keys;  // Module and kind.
  ws_peaks_t peaks;
  bool has_trapped;                       // So all counts of instructions are inexact.
  WS_VECTOR(ws_dispatches_t) dispatches;  // By module; the last ones may be absent.
  ws_run_t unclaimed;                     // What was said of runs that measured nothing.
  bool lacks_waiting;                     // Some run has CPU time alone.
  size_t cut_offset;                      // Where the last file is first cut off, or 0.
  const char *opaque_module;              // The name of the first that gave opaque bytes.
  ws_writer_t kept_chunks;
  ws_key_set_t ticket_numbers;
  WS_VECTOR(ws_ticket_t) tickets;
};

void ws_recording_release(ws_recording_t *recording);

// What follows comes from this file. The path must outlive the recording.
WS_MUST_USE ws_status_t ws_recording_begin_file(ws_recording_t *recording, const char *path);

static inline const char *ws_recording_path(const ws_recording_t *recording) {
  return recording->paths.items[recording->paths.count - 1];
}

// Whether it says of any module how often its code ran.
static inline bool ws_counts_executions(const ws_recording_t *recording) {
  for (size_t i = 0; i < recording->counts.count; i++) {
    if (recording->counts.items[i].kind != WS_COUNT_HEAP) return true;
  }
  return false;
}

// Adds the chunks of the file that was begun. One that is cut off gives its whole chunks and a
// note. Errors start with the path.
WS_MUST_USE ws_status_t ws_recording_read(ws_recording_t *recording, ws_stream_t *stream);

// These do what the profile's functions do, and check against earlier files. Errors name no file.
WS_MUST_USE ws_status_t ws_recording_add_module(ws_recording_t *recording,
                                                ws_profile_module_t module, uint32_t *out_id);
WS_MUST_USE ws_status_t ws_recording_add_metric(ws_recording_t *recording, ws_metric_t metric,
                                                uint32_t *out_id);

// Turns the file of a position into the profile's: remapped and, for a view, as it is found on this
// machine. NULL stays NULL.
WS_MUST_USE ws_status_t ws_recording_keep_path(ws_recording_t *recording, const char **inout_path);
// From now on, such files are also looked for near this module. Accepts NULL.
WS_MUST_USE ws_status_t ws_recording_look_near(ws_recording_t *recording, const char *module_path);

// Adds a module's flags and instances, and gives the sum that its functions are to be added to.
// That is valid until the next call.
WS_MUST_USE ws_status_t ws_recording_add_counts(ws_recording_t *recording,
                                                const ws_module_counts_t *counts,
                                                ws_module_counts_t **out_sum);
// Adds to such a sum as ws_heap_sum_add does.
WS_MUST_USE ws_status_t ws_recording_add_heap(ws_recording_t *recording, ws_module_counts_t *sum,
                                              const ws_heap_t *heap, uint32_t *out_places);
// The heaps that follow are of another run.
WS_MUST_USE ws_status_t ws_recording_end_heaps(ws_recording_t *recording);
WS_MUST_USE ws_status_t ws_recording_add_dispatches(ws_recording_t *recording, uint32_t module,
                                                    const ws_dispatches_t *dispatches);

// Notes each run that is still awaited, and gives all runs a gap if there is one.
WS_MUST_USE ws_status_t ws_recording_note_missing_runs(ws_recording_t *recording);

// After the last file. Errors start with a path.
WS_MUST_USE ws_status_t ws_recording_finish(ws_recording_t *recording);

// Fails, naming the odd file, unless all files are of one build of one program. Modules that are
// `named` together are taken for one program. Counted programs may differ if all files hold source
// text, by which ws_recording_find_mixed_builds can tell an edit.
WS_MUST_USE ws_status_t ws_recording_check_builds(const ws_recording_t *recording,
                                                  ws_binaries_t named);

// Sets the profile's `mixed_builds`, and warns, if its counts are from before and after a change.
// The profile must be resolved.
WS_MUST_USE ws_status_t ws_recording_find_mixed_builds(const ws_recording_t *recording);

// Appends it all as one recording. Its profile must have kept the timeline.
WS_MUST_USE ws_status_t ws_recording_save(const ws_recording_t *recording, bool without_sources,
                                          ws_writer_t *chunks);

// The method of the runs that IREE's dispatches come from.
#define WS_DISPATCH_METHOD "dispatches"

#endif
