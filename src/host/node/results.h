// Makes one recording of what a run left in its folder.
#ifndef WS_HOST_NODE_RESULTS_H
#define WS_HOST_NODE_RESULTS_H

#include "base/index.h"
#include "base/text.h"
#include "host/node/folder.h"
#include "recording/recording.h"
#include "resolve/recorder.h"

// Set the first four, and leave the rest zero. It must outlive its recorder.
typedef struct ws_node_results_t {
  ws_node_folder_t *folder;
  ws_binaries_t unstripped;  // From --module.
  ws_remaps_t remaps;
  ws_notices_t notices;
  uint32_t rate;
  ws_recorder_t *recorder;  // For counts; otherwise NULL.
  ws_run_t run;
  WS_VECTOR(ws_binary_t *) modules;  // That the program loaded, in the recorder's order.
  ws_key_set_t ids;                  // Of those, in the same order.
  ws_key_set_t seen_ids;             // Also of those that could not be read.
  size_t listed_size;  // Of the part of the folder's list of modules that has been read.
  ws_strings_t notes;
  bool has_unknown_wasm;  // Among the samples.
} ws_node_results_t;

// Reads the modules that are new. Node may still be running.
WS_MUST_USE ws_status_t ws_node_read_modules(ws_node_results_t *results);

// That for the last time, and then the notes about what could not be seen.
WS_MUST_USE ws_status_t ws_node_read_results(ws_node_results_t *results);

// Completes the recorder's file.
WS_MUST_USE ws_status_t ws_node_record_counts(ws_node_results_t *results, ws_count_kind_t kind);

// Appends a recording that stands alone.
WS_MUST_USE ws_status_t ws_node_record_samples(ws_node_results_t *results, ws_writer_t *recording);

void ws_node_results_release(ws_node_results_t *results);

#endif
