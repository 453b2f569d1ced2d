// Turns the raw counters that instances hand over into counts.
#ifndef WS_INSTRUMENT_COUNTERS_DECODE_H
#define WS_INSTRUMENT_COUNTERS_DECODE_H

#include "recording/load.h"
#include "resolve/recorder.h"

// A decoder for the loader. Data of any module but `modules` and their twins is an error. They
// must outlive the decoder. Release it also after a failure.
WS_MUST_USE ws_status_t ws_counter_decoder_create(ws_binaries_t modules,
                                                  ws_counter_decoder_t *out_decoder);
void ws_counter_decoder_release(ws_counter_decoder_t *decoder);

// Adds the counts of one module to a recording, with a description of every function. Each of
// `parts` is what ws_counters_copy takes, of `binary`, the original module; with none, no
// function ran. Instances may share a part. `cut_short` says that a trap or an interruption ended
// the run. Call it once for each module, between ws_recorder_add_module and ws_recorder_finish.
WS_MUST_USE ws_status_t ws_record_counts(ws_recorder_t *recorder, uint32_t recorded_module,
                                         ws_binary_t *binary, ws_count_kind_t kind,
                                         const ws_bytes_t *parts, size_t part_count,
                                         uint64_t instance_count, bool cut_short);

#endif
