// Counts in every Node process that inherits this process's environment, and adds the counts up.
#ifndef WS_HOST_NODE_COUNTING_RESULTS_H
#define WS_HOST_NODE_COUNTING_RESULTS_H

#include "base/index.h"
#include "base/os/parallel.h"
#include "host/node/counting/last_module.h"
#include "host/node/counting/missing.h"
#include "recording/module_counts.h"
#include "resolve/recorder.h"

// Set the first five, and leave the rest zero. It must outlive its recorder.
typedef struct ws_node_results_t {
  ws_recorder_t *recorder;
  ws_count_kind_t kind;
  ws_binaries_t given_modules;  // Those of --module.
  ws_notices_t notices;
  ws_last_module_t last;

  ws_node_folder_t folder;
  uint64_t start_time;
  int counters;                      // The file of addon/formats.h.
  WS_VECTOR(ws_binary_t *) modules;  // That the program loaded, in the recorder's order.
  ws_key_set_t ids;                  // Of those, in the same order.
  ws_key_set_t seen_ids;             // Also of those that could not be read.
  size_t listed_size;  // Of the part of the folder's list of modules that has been read.
  ws_node_missing_t missing;
  ws_strings_t notes;
  bool has_gaps;
  ws_aside_t dropping;  // Removes the folder's large files beside the last work.
} ws_node_results_t;

// Fills the folder, and sets NODE_OPTIONS. `kind_name` is the value of --count.
WS_MUST_USE ws_status_t ws_node_prepare_counting(ws_node_results_t *results, const char *folder,
                                                 const char *kind_name);

// Reads the modules that are new. Node may still be running.
WS_MUST_USE ws_status_t ws_node_read_modules(ws_node_results_t *results);

// Once the command has ended: adds the counts and the notes to the recorder.
WS_MUST_USE ws_status_t ws_node_record_counts(ws_node_results_t *results);

void ws_node_results_release(ws_node_results_t *results);

#endif
