// The one way in which commands open profiles, whatever wrote them: read, add up, then resolve. A
// file may be a pipe or gzip data, and "-" is standard input. Errors start with a path.
#ifndef WS_INTEROP_OPEN_H
#define WS_INTEROP_OPEN_H

#include "instrument/placement/guide.h"
#include "interop/format.h"
#include "resolve/sizes.h"
#include "symbols/core_binaries.h"

// A row without a name ends the table. The first is wasmscope's own: recordings and counters files.
extern const ws_format_t ws_formats[];

// Zero is the default for every field.
typedef struct ws_open_options_t {
  const ws_format_t *format;  // NULL to recognise each file's.
  const char *metric;         // To choose; NULL for the profile's first.
  bool with_timeline;
  bool without_split_hash;  // Only an export for wasm-split needs that, or a merge.
  bool without_sources;     // For a merge: leave all source text out.
  // The profiled modules, or builds with the same code. Any other is an error.
  ws_binary_list_t modules;
  // A file whose bytes the profile is to have. Its binaries are among `modules`.
  ws_sized_file_t sized;
  bool takes_module;  // In place of a profile. It then becomes `sized`.
  ws_remaps_t remaps;
  // Appends the modules of a file whose raw counters a recording holds. May be NULL.
  ws_status_t (*open_module)(const char *path, ws_binary_list_t *inout_list);
  ws_notices_t notices;  // About modules and source files. The rest goes in the profile's notes.
  const char *output;    // Will be written, so it must be no module or source of the profile.
  // Sees the whole recording before its counts become metrics. May be NULL.
  ws_status_t (*adjust)(void *context, ws_recording_t *recording);
  void *context;
} ws_open_options_t;

// Makes the last `count` of `modules` those of `sized`.
WS_MUST_USE ws_status_t ws_size_last_modules(ws_open_options_t *options, size_t count);

// With a sized file, `path` may be NULL.
WS_MUST_USE ws_status_t ws_profile_open(const char *path, ws_open_options_t *options,
                                        ws_profile_t **out_profile);
// The same for a stream, which it closes.
WS_MUST_USE ws_status_t ws_profile_read(ws_stream_t *stream, ws_open_options_t *options,
                                        ws_profile_t **out_profile);

// Reads a profile that must have block counts. Release its recording also after a failure.
WS_MUST_USE ws_status_t ws_guide_open(const char *path, ws_open_options_t *options,
                                      ws_guide_t *out_guide);

// Appends one recording that stands alone and holds the sum of at least one profile.
WS_MUST_USE ws_status_t ws_profiles_merge(const char *const *paths, size_t count,
                                          ws_open_options_t *options, ws_writer_t *chunks);

#endif
