// Makes metrics of the bytes of a module or a component, and of those of them that never ran.
#ifndef WS_RESOLVE_SIZES_H
#define WS_RESOLVE_SIZES_H

#include "recording/recording.h"

// Zeroed, it is no file.
typedef struct ws_sized_file_t {
  WS_VECTOR(ws_binary_t *) binaries;  // Borrowed: the module, or each core module.
  ws_writer_t component;              // Empty for a module.
  WS_VECTOR(uint32_t) modules;        // For each binary, its id in the profile.
} ws_sized_file_t;

void ws_sized_file_release(ws_sized_file_t *file);

// Before the recording is resolved: adds the file's modules and functions, and sets `modules`. A
// recording that was read from any file must have counts of this build, and keeps only those.
// Errors name no recording.
WS_MUST_USE ws_status_t ws_add_sized_file(ws_recording_t *recording, ws_sized_file_t *file);

// After ws_place_counts.
WS_MUST_USE ws_status_t ws_place_sizes(ws_profile_t *profile, const ws_sized_file_t *file);

#endif
