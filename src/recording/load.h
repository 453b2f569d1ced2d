// Reading a recording. docs/recording-format.md defines the file.
#ifndef WS_RECORDING_LOAD_H
#define WS_RECORDING_LOAD_H

#include "recording/stream.h"
#include "resolve/sources.h"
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
  bool with_timeline;
  // The profiled modules, or their unstripped twins. One that is neither is an error.
  ws_binaries_t modules;
  ws_remaps_t remaps;  // For the files of positions. Copied.
  // About modules that it opens itself. The rest goes in the profile's notes.
  ws_notices_t notices;
  ws_counter_decoder_t decoder;  // Without one, collected data is an error.
  // Keeps what ws_loader_save needs, and refuses different builds and rates.
  bool for_merging;
  const char *output;  // A file that will be written. If it is a recorded module, that is an error.
  bool without_sources;  // Add no source text from modules or from disk.
} ws_load_options_t;

// Adds up any number of files. Memory grows with the distinct stacks, not with the samples, except
// in a merge or with a timeline. Errors start with a path; after one, it can only be destroyed.
typedef struct ws_loader_t ws_loader_t;

// `options` must outlive the loader.
WS_MUST_USE ws_status_t ws_loader_create(const ws_load_options_t *options,
                                         ws_loader_t **out_loader);
void ws_loader_destroy(ws_loader_t *loader);

// The stream's path must outlive the loader. A cut-off file gives its whole chunks and a note.
WS_MUST_USE ws_status_t ws_loader_add(ws_loader_t *loader, ws_stream_t *stream);

// One of these two follows the last file. The second appends one recording that stands alone.
WS_MUST_USE ws_status_t ws_loader_finish(ws_loader_t *loader, ws_profile_t **out_profile);
WS_MUST_USE ws_status_t ws_loader_save(ws_loader_t *loader, ws_writer_t *recording);

// All of the above for one recording.
WS_MUST_USE ws_status_t ws_recording_load(const char *path, const ws_load_options_t *options,
                                          ws_profile_t **out_profile);
// The same for a stream, which it closes.
WS_MUST_USE ws_status_t ws_recording_read(ws_stream_t *stream, const ws_load_options_t *options,
                                          ws_profile_t **out_profile);

#endif
