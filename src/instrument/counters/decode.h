// Turns the raw counters of instances into counts.
#ifndef WS_INSTRUMENT_COUNTERS_DECODE_H
#define WS_INSTRUMENT_COUNTERS_DECODE_H

#include "instrument/counters/heap_stacks.h"
#include "instrument/counters/history.h"
#include "recording/recording.h"
#include "resolve/recorder.h"
#include "symbols/core_binaries.h"

// Adds up the counters that a recording meets. Zeroed, with the first three fields set, it is
// ready.
typedef struct ws_decoder_t {
  ws_binary_list_t *modules;  // Counters of any other code are an error.
  // Appends the module, or the component's modules, at a path that the recording gives. May be
  // NULL.
  ws_status_t (*open_module)(const char *path, ws_binary_list_t *inout_list);
  bool without_split_hash;  // It takes over a second for each gigabyte.
  ws_key_set_t keys;
  WS_VECTOR(struct ws_counter_sum_t) sums;
} ws_decoder_t;

ws_counter_reader_t ws_decoder_reader(ws_decoder_t *decoder);
// After the last file: solves each sum, and adds its counts. Errors name no file.
WS_MUST_USE ws_status_t ws_decoder_finish(ws_decoder_t *decoder, ws_recording_t *recording);
void ws_decoder_release(ws_decoder_t *decoder);

// Adds the counts of one module to a recording, with a description of every function. Each of
// `parts` is what ws_counters_copy takes, of `binary`, the original module; with none, no
// function ran. Instances may share a part. `histories` has one for each, or is NULL. `cut_short`
// says that a trap or an interruption ended the run. Call it once for each module, between
// ws_recorder_add_module and ws_recorder_finish.
WS_MUST_USE ws_status_t ws_record_counts(ws_recorder_t *recorder, uint32_t recorded_module,
                                         ws_binary_t *binary, ws_count_kind_t kind,
                                         const ws_bytes_t *parts, const ws_history_t *histories,
                                         size_t part_count, uint64_t instance_count,
                                         bool cut_short);

// The same for heaps, of which each part is one, with a description of the functions in their
// stacks. `host` may be NULL.
WS_MUST_USE ws_status_t ws_record_heaps(ws_recorder_t *recorder, uint32_t recorded_module,
                                        const ws_binary_t *binary, const ws_bytes_t *parts,
                                        const ws_history_t *histories, size_t part_count,
                                        const ws_host_frames_t *host, bool cut_short);

#endif
