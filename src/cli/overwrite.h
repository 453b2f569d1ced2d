// Keeps an output from destroying the files that profiles are read with.
#ifndef WS_CLI_OVERWRITE_H
#define WS_CLI_OVERWRITE_H

#include "base/writer.h"

// Fails if `output` is a binary module, a component, a debug file, a source file, a source map or a
// symbol map. It goes by the file itself, since a command may never open the ones that belong to
// its profile.
WS_MUST_USE ws_status_t ws_protect_program_files(const char *output);

// For an output of another kind. Fails if `output` is a recording or a counters file.
WS_MUST_USE ws_status_t ws_protect_recording(const char *output);

// Whether `output` is such a file, and none of the `inputs`.
bool ws_is_other_recording(const char *output, const char *const *inputs, size_t count);

// Fails if `output` is the profile `input` in another tool's format, of which a recording holds
// only a part.
WS_MUST_USE ws_status_t ws_protect_foreign_profile(const char *input, const char *output);

// Before the instrumented copy of `original`, which was read from `input`, is written to `output`.
// Fails if that is debug data, a source or a recording. If it is the original, keeps that, and
// appends its new path.
WS_MUST_USE ws_status_t ws_protect_original(const char *input, ws_bytes_t original,
                                            const char *output, ws_writer_t *inout_kept_path);

// Whether it is a regular file with a core module that `instrument` wrote.
bool ws_is_instrumented_copy(const char *path);

// Whether it is a regular file of gzip data that expands to a module or a component.
bool ws_is_compressed_wasm(const char *path);

#endif
