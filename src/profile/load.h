// Reading a recording. docs/recording-format.md defines the file.
#ifndef WS_PROFILE_LOAD_H
#define WS_PROFILE_LOAD_H

#include "profile/sources.h"
#include "symbols/binary.h"

// Turns collected data into counts, which takes knowing where the probes were.
typedef struct ws_counter_decoder_t {
  void *context;
  // Adds the payload of a counters chunk to its module's sum. Errors name no file.
  ws_status_t (*add)(void *context, ws_reader_t *payload, ws_profile_module_t *out_module,
                     ws_count_kind_t *out_kind);
  // Appends a header, and a module chunk and a counts chunk for each sum.
  ws_status_t (*solve)(void *context, ws_writer_t *chunks);
} ws_counter_decoder_t;

// Zero is the default for every field.
typedef struct ws_load_options_t {
  bool include_waiting;
  // The profiled modules, or their unstripped twins. One that is neither is an error.
  ws_binaries_t modules;
  ws_remaps_t remaps;  // For the files of positions. Copied.
  ws_notices_t
      notices;  // About modules that it opens itself. The rest goes in the profile's notes.
} ws_load_options_t;

// Memory grows with the distinct stacks, not with the samples. A cut-off file gives its whole
// chunks and a note. Errors start with the path.
WS_MUST_USE ws_status_t ws_recording_load(const char *path, const ws_load_options_t *options,
                                          ws_profile_t **out_profile);

#endif
