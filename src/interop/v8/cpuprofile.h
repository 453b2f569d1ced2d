// One profile of one thread, in the form of a .cpuprofile.
#ifndef WS_INTEROP_V8_CPUPROFILE_H
#define WS_INTEROP_V8_CPUPROFILE_H

#include "interop/v8/data.h"
#include "interop/v8/json.h"

// `id` is that of one of the profile's threads.
WS_MUST_USE ws_status_t ws_v8_add_cpuprofile(ws_v8_profile_t *profile, const json_t *root,
                                             uint32_t id);

// Adds a number of microseconds. The sum stays so small that differences fit as nanoseconds.
WS_MUST_USE ws_status_t ws_v8_add_time(const json_t *number, int64_t *inout_time);

#endif
