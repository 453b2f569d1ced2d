// Adds V8's samples to a recording.
#ifndef WS_INTEROP_V8_SAMPLES_H
#define WS_INTEROP_V8_SAMPLES_H

#include "interop/v8/data.h"
#include "recording/recording.h"

// Its threads are one run. `modules` are those that the profile was matched with. Of `run` it takes
// the command, the ending, the CPU time and whether there are gaps.
WS_MUST_USE ws_status_t ws_v8_add_samples(ws_v8_profile_t *profile, ws_binaries_t modules,
                                          uint32_t rate, ws_run_t run, ws_recording_t *recording);

#endif
