// Finds the samples in a file: a .cpuprofile, a trace, or an object that holds either.
#ifndef WS_INTEROP_V8_FILE_H
#define WS_INTEROP_V8_FILE_H

#include "interop/v8/data.h"

// Fills an empty profile. The path may name the thread, and errors leave it out.
WS_MUST_USE ws_status_t ws_v8_read_file(ws_v8_profile_t *profile, const char *path,
                                        ws_bytes_t text);

#endif
