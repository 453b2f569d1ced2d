// The images that processes have mapped, each kept once, with the modules that they came from.
#ifndef WS_HOST_WASMTIME_RECORD_COMPILED_H
#define WS_HOST_WASMTIME_RECORD_COMPILED_H

#include "host/wasmtime/code/frames.h"
#include "host/wasmtime/record/search.h"
#include "sample/host.h"

typedef struct ws_compiled_t {
  ws_image_frames_t frames;  // First, so that a region's `data` leads here.
  ws_writer_t bytes;
  uint64_t hash;
  size_t mapping_count;
  bool is_precompiled;  // It was mapped from a file.
  bool is_searched;
  bool is_sampled;
  ws_binaries_t modules;  // None if they are unknown.
  ws_found_t found;       // Owns them, unless they are those of --module.
} ws_compiled_t;

// A file of --module.
typedef struct ws_given_file_t {
  ws_binaries_t modules;
  bool is_used;
  const char *difference;  // From the last image that it did not match.
} ws_given_file_t;

typedef struct ws_compiled_set_t {
  ws_host_options_t options;
  ws_assembler_t *assemble;
  WS_VECTOR(ws_given_file_t) given;
  WS_VECTOR(ws_compiled_t *) all;
  ws_key_set_t module_hashes;
  WS_VECTOR(uint32_t) recorded_modules;  // By the ids of `module_hashes`.
  ws_strings_t notes;
  size_t unfound_count;
  uint64_t start_time;
  uint64_t fruitless_time;  // Spent on searches that found nothing.
} ws_compiled_set_t;

// `assemble` may be NULL. Release the set also after a failure, and after the recorder.
WS_MUST_USE ws_status_t ws_compiled_set_open(const ws_host_options_t *options,
                                             ws_assembler_t *assemble, ws_compiled_set_t *out_set);
void ws_compiled_set_release(ws_compiled_set_t *set);

// Copies the bytes if they are new, and counts one more mapping of them. Gives NULL if they are no
// image.
WS_MUST_USE ws_status_t ws_compiled_add(ws_compiled_set_t *set, ws_bytes_t bytes,
                                        ws_compiled_t **out_compiled);
// Counts one less. An image that was never sampled goes with its last mapping.
void ws_compiled_remove(ws_compiled_set_t *set, ws_compiled_t *compiled);

// Looks for its modules, unless that has been done or cannot help.
WS_MUST_USE ws_status_t ws_compiled_search(ws_compiled_set_t *set, ws_compiled_t *compiled,
                                           const ws_process_t *process,
                                           const ws_earlier_leads_t *earlier);

// Before its first frame: tells the recorder of its modules, or why it has no lines.
WS_MUST_USE ws_status_t ws_compiled_record(ws_compiled_set_t *set, ws_compiled_t *compiled);

// Notes inlining, further modules that were not found, and each file of --module that is not what
// ran.
WS_MUST_USE ws_status_t ws_compiled_set_finish(ws_compiled_set_t *set);

#endif
