// Writes V8's samples as chunks of a recording.
#ifndef WS_INTEROP_V8_WRITE_H
#define WS_INTEROP_V8_WRITE_H

#include "interop/v8/data.h"
#include "profile/profile.h"

// Appends a whole recording in which the threads are one run. It has no descriptions, so it is for
// a loader that has the `modules` that the profile was matched with. Of `run` it takes the rate.
WS_MUST_USE ws_status_t ws_v8_profile_write(ws_v8_profile_t *profile, ws_binaries_t modules,
                                            ws_run_t run, const char *const *notes,
                                            size_t note_count, ws_writer_t *recording);

#endif
